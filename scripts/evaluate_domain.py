"""Grade a domain classifier on a table of `text`, `topic` and `source`.

python scripts/evaluate_domain.py topics/test.csv [--checkpoint FOLDER]
"""

from pathlib import Path

import numpy as np
import polars as pl
from jsonargparse import auto_cli
from sklearn.metrics import classification_report, f1_score

from trustnet.data.post_text import topic_wording
from trustnet.features.text.topics import TopicFeatures
from trustnet.models.hardware import Precision


def main(table: Path, checkpoint: str = "domain", precision: Precision = "auto") -> None:
    topics = TopicFeatures(checkpoint=checkpoint, precision=precision)
    rows = pl.read_csv(table).with_columns(topic_wording(pl.col("text")).fill_null(""))
    logits = topics.logits(rows["text"])
    rows = rows.with_columns(predicted=np.array(topics.topics)[logits.argmax(1)])
    print(classification_report(rows["topic"], rows["predicted"], digits=3))
    for (source,), part in rows.sort("source").group_by("source", maintain_order=True):
        # A prediction of a topic that this source lacks still counts as a miss.
        score = f1_score(part["topic"], part["predicted"], labels=part["topic"].unique().to_list(), average="macro")
        mistaken = (part.filter(pl.col("topic") != "military")["predicted"] == "military").to_numpy().mean()
        print(f"{source}: macro-F1 {score:.3f}; {mistaken:.1%} of its other rows are taken for military")


if __name__ == "__main__":
    auto_cli(main)
