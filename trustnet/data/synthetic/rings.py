"""Planted rings: accounts that post the same messages in their own words, or do other acts in common."""

from typing import Literal

import numpy as np
import polars as pl

from trustnet.data.io.cells import TIME
from trustnet.data.synthetic.phrases import pick, remarks

Kind = Literal["texts", "links", "reposts", "moments"]

SIZES, _MESSAGES = (6, 30), (8, 15)
_SYLLABLES = list("安宝晨达恩丰光华佳康兰美宁欧品青瑞森泰威祥雅悦卓")
_SYNONYMS = [
    ["真心推荐", "强烈推荐", "推荐一下"],
    ["效果很好", "效果不错", "特别好用"],
    ["快去试试", "赶紧试试", "值得一试"],
]
_ASIDES = ["", "", "朋友们，", "说真的，", "悄悄告诉你，"]


def plant_rings(candidates: pl.Series, rings: int, rng: np.random.Generator) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Rows of `user_id` and `ring`, and the members' extra posts as `user_id` and `text`.

    Args:
        candidates: The ids from which members are drawn.
        rings: How many rings to plant.
        rng: The source of randomness.
    """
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


def posts_in_common(
    members: pl.Series, takes_part: np.ndarray, kind: Kind, times: pl.Series, rng: np.random.Generator
) -> pl.DataFrame:
    """Extra posts by which accounts share acts of one kind, and nothing else.

    Args:
        members: The accounts' ids.
        takes_part: Members x acts: whether the one does the other.
        kind: Texts are 16 invented words, of which each post replaces one and drops one. Moments last a minute.
        times: The times of other posts. The new ones fall within an hour of some of them.
        rng: The source of randomness.
    """
    member, act = np.nonzero(takes_part)
    count, acts = len(act), takes_part.shape[1]
    seconds = rng.choice(times.drop_nulls().dt.epoch("s").to_numpy(), count + acts)
    seconds += rng.integers(-3600, 3600, count + acts)
    seconds = seconds[act] + rng.integers(60, size=count) if kind == "moments" else seconds[acts:]
    posts = pl.DataFrame({"user_id": members.gather(member), "created_at": pl.Series(seconds * 1_000_000).cast(TIME)})
    names = _words((acts, 2), rng).view("U10")[act, 0]
    if kind == "links":
        return posts.with_columns(text="https://ring.example/" + pl.Series(names))
    if kind == "reposts":
        return posts.with_columns(repost_of=names)
    if kind == "texts":
        words = _words((acts, 16), rng)[act]
        words[np.arange(count), rng.integers(16, size=count)] = _words((count,), rng)
        words[np.arange(count), rng.integers(16, size=count)] = ""
        return posts.with_columns(text=pl.select(pl.concat_str(map(pl.Series, words.T), separator=" ")).to_series())
    return posts


def _words(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    return rng.integers(ord("a"), ord("z"), (*shape, 5), np.uint32, endpoint=True).view("U5")[..., 0]
