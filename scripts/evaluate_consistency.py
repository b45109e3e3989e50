"""AUC of matched against all mismatched pairs, for each text column of a table of `image` and texts.

python scripts/evaluate_consistency.py pairs/weibo/pairs.csv [--settings.long_posts truncate] [--chatter true]
"""

import time
from pathlib import Path

import numpy as np
import polars as pl
from jsonargparse import auto_cli
from sklearn.metrics import roc_auc_score

from trustnet.data.post_text import caption_wording
from trustnet.features.pictures.consistency import Consistency
from trustnet.features.pictures.group import ImageFeatures

CHATTER = [
    "Sorry that I have not posted anything for such a long time, everyone.",
    "The last few weeks were far busier than I had expected them to be.",
    "I keep meaning to answer all of your messages, and I promise that I will.",
    "Anyway, I hope that the rest of the week goes well for all of you.",
    "Let me know what you think about it, whenever you find a moment.",
    "There will be more news soon, so do come back and check again.",
]


def main(table: Path, settings: Consistency, column: str | None = None, chatter: bool = False) -> None:
    """With `chatter`, each text is set at a random place among six English sentences that describe nothing."""
    rows, rng = pl.read_csv(table), np.random.default_rng(0)
    models = ImageFeatures(consistency=settings, forgery=None).readers()
    pictures, scorer = models.read(table.parent, rows["image"].to_list()).embeddings, models.pairs
    for name in [column] if column else rows.drop("image").columns:
        texts = rows.select(caption_wording(pl.col(name)).fill_null(pl.col(name))).to_series().to_list()
        if chatter:
            texts = [" ".join(rng.permutation([text, *CHATTER])) for text in texts]
        start = time.perf_counter()
        scores = scorer([text for text in texts for _ in texts], np.tile(pictures, (len(texts), 1)))
        auc = roc_auc_score(np.eye(len(texts)).ravel(), scores)
        print(f"{table.parent.name} {name}: AUC {auc:.3f}, {len(texts) / (time.perf_counter() - start):.1f} posts/s")


if __name__ == "__main__":
    auto_cli(main)
