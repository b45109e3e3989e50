"""Distil the topic classifier into a linear model, on posts that need no labels.

python scripts/distil_domain.py OUT '[DATA, ...]' [--posts 8]
"""

from pathlib import Path

import polars as pl
from jsonargparse import auto_cli

from trustnet import read_accounts
from trustnet.data.windows import ACCOUNT, cut_windows
from trustnet.features.text.topic_student import distil, student_logits
from trustnet.features.text.topics import TopicFeatures, chinese_texts

HELD_OUT = 10  # one account in so many


def main(out: Path, data: list[Path], posts: int = 8, teacher: str = "domain") -> None:
    """The teacher reads so many `posts` of each account, spread evenly over its window."""
    is_sampled = (pl.int_range(pl.len()) * posts % pl.len() < posts).over(ACCOUNT)
    rows = pl.concat(chinese_texts(cut_windows(read_accounts(each), 200)).filter(is_sampled) for each in data)
    rows, topics = (
        rows.unique("text", keep="first", maintain_order=True),
        TopicFeatures(checkpoint=teacher, precision="float32"),
    )
    texts, logits = rows["text"], topics.classifier().encode(rows["text"].to_list())
    is_test = (rows[ACCOUNT] % HELD_OUT == 0).to_numpy()
    found = student_logits(distil(topics.weights, texts.filter(~is_test), logits[~is_test]), texts.filter(is_test))
    agreement = (found.argmax(1) == logits[is_test].argmax(1)).mean()
    print(f"{len(texts):,} posts. On those of held-out accounts, it picks the teacher's topic for {agreement:.0%}.")
    out.parent.mkdir(parents=True, exist_ok=True)
    distil(topics.weights, texts, logits).save(out)


if __name__ == "__main__":
    auto_cli(main)
