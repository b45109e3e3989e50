"""Print the likeliest fakes: python scripts/example_score.py DATA [MODEL]"""

import sys

import trustnet

data, *model = sys.argv[1:]
scores = trustnet.load(*model).score(data, fake_share=0.1)

for account in scores.sort("fake_probability", descending=True).head(5).rows(named=True):
    print("{user_id}: {verdict} ({fake_probability:.2f}), since {reasons}".format(**account))
