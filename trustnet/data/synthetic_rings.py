"""Rings of synthetic accounts that post the same messages in their own words, at their own times."""

import numpy as np
import polars as pl

from trustnet.data.synthetic_content import pick, remarks

SIZES, _MESSAGES = (6, 30), (8, 15)
_SYLLABLES = list("安宝晨达恩丰光华佳康兰美宁欧品青瑞森泰威祥雅悦卓")
_SYNONYMS = [
    ["真心推荐", "强烈推荐", "推荐一下"],
    ["效果很好", "效果不错", "特别好用"],
    ["快去试试", "赶紧试试", "值得一试"],
]
_ASIDES = ["", "", "朋友们，", "说真的，", "悄悄告诉你，"]


def plant_rings(candidates: pl.Series, rings: int, rng: np.random.Generator) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Rows of `user_id` and `ring`, and the members' extra posts as `user_id` and `text`."""
    ring_of = np.repeat(np.arange(rings), rng.integers(*SIZES, rings, endpoint=True))
    members = pl.DataFrame(
        {"user_id": candidates.gather(rng.permutation(len(candidates))[: len(ring_of)]), "ring": ring_of}
    )
    ring_of = np.repeat(np.arange(rings), rng.integers(*_MESSAGES, rings, endpoint=True))
    count = len(ring_of)

    def brand() -> pl.Series:
        return pl.select(pl.concat_str(pick(_SYLLABLES, count, rng) for _ in range(6))).to_series()

    # Made of the same phrases as everyone else's posts, around two invented names.
    messages = pl.DataFrame(
        {"ring": ring_of, "maker": brand(), "product": brand(), "remark": remarks(rng.integers(1000, size=count), rng)}
    )
    posts = members.join(messages, on="ring", maintain_order="left_right")
    posts = posts.filter(rng.random(posts.height) < 0.8)
    urge, praise, call = (pick(words, posts.height, rng) for words in _SYNONYMS)
    advert = pl.concat_str(
        urge, "maker", pl.lit("家的"), "product", pl.lit("，"), praise, pl.lit("，"), call, pl.lit("！")
    )
    in_either_order = (
        pl.when(pl.Series(rng.random(posts.height) < 0.5))
        .then(advert + pl.col("remark"))
        .otherwise(pl.col("remark") + advert)
    )
    return members, posts.select("user_id", text=pl.concat_str(pick(_ASIDES, posts.height, rng), in_either_order))
