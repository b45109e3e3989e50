"""Grade the sentiment score against Weibo's own emoticons, which are hidden from it.

python scripts/evaluate_sentiment.py DATA
"""

import sys

import polars as pl
from sklearn.metrics import roc_auc_score

from trustnet import read_accounts
from trustnet.data.post_text import EMOJI, wording
from trustnet.features.text.messages import MessageFeatures
from trustnet.features.text.sentiment import sentiment_of

HAPPY, UNHAPPY = r"\[(哈哈|嘻嘻|太开心|爱你|赞|鼓掌)\]", r"\[(怒|悲伤|伤心|衰|抓狂|失望|泪)\]"

if __name__ == "__main__":
    text = pl.col("text")
    posts = read_accounts(sys.argv[1]).posts.filter(text.str.contains(HAPPY) != text.str.contains(UNHAPPY))
    posts = posts.select(wording(text.str.replace_all(EMOJI, "")), happy=text.str.contains(HAPPY)).drop_nulls().unique()
    for contextual in (True, False):
        encoder = MessageFeatures().text_encoder("auto", contextual)
        sentiment = sentiment_of(encoder)(encoder.encode(posts["text"].to_list()))
        print(f"{contextual=}: AUC {roc_auc_score(posts['happy'], sentiment):.3f} on {posts.height:,} posts")
