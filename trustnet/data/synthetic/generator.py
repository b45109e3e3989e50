"""A seeded, Weibo-like data set of normal, repost and lottery accounts. It shows that code runs, not how well."""

from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from trustnet.core.atomic import new_folder
from trustnet.core.errors import InputError
from trustnet.data.io.cells import TIME
from trustnet.data.synthetic import phrases
from trustnet.data.synthetic.rings import SIZES, plant_rings

MARKER = "SYNTHETIC.txt"

_KINDS, _KIND_SHARES = ["normal", "repost", "lottery"], [0.6, 0.2, 0.2]
_CLIENTS = ["合成手机", "合成网页版", "合成平板", "合成定时工具"]
_START = 1_700_006_400  # a midnight, UTC
_HOUR, _DAY = 3600, 86400


def synthesize(
    out: str | PathLike[str], users: int, posts: int = 30, pictures: int = 60, rings: int = 0, seed: int = 0
) -> None:
    """Write a synthetic data folder.

    Args:
        out: The folder.
        users: How many accounts it has.
        posts: About how many posts each has.
        pictures: How many distinct pictures they share.
        rings: How many groups of fakes also post reworded copies of shared messages. rings.csv names their members.
        seed: The random seed.
    """
    if users < 1 or min(posts, pictures, rings, seed) < 0:
        raise InputError("users must be at least 1, and posts, pictures, rings and seed at least 0.")
    rng = np.random.default_rng(seed)
    kind = rng.permutation(np.searchsorted(np.cumsum(_KIND_SHARES), (np.arange(users) + 0.5) / users))
    # Every account has some of each habit, so the kinds overlap.
    reposting, gambling = (np.where(kind == own, rng.beta(6, 2, users), rng.beta(1, 8, users)) for own in (1, 2))
    ids = "synthetic-" + pl.int_range(users, eager=True).cast(pl.String).str.zfill(len(str(users))) + f"-{seed}"
    if rings * SIZES[1] > (kind > 0).sum():
        raise InputError(f"{users} accounts have room for {(kind > 0).sum() // SIZES[1]} rings.")
    with new_folder(Path(out), MARKER) as draft:
        _profiles(ids, kind, reposting, gambling, rng).write_csv(draft / "users.csv")
        names = phrases.draw_pictures(draft, pictures, rng)
        written = _posts(ids, reposting, gambling, posts, names, rng)
        members, copies = plant_rings(ids.filter(kind > 0), rings, rng)
        seconds = _START + rng.integers(60 * _DAY, size=copies.height)
        copies = copies.with_columns(created_at=pl.Series(seconds * 1_000_000).cast(TIME), is_repost=False)
        pl.concat([written, copies], how="diagonal").write_parquet(draft / "posts.parquet")
        members.write_csv(draft / "rings.csv")
        (draft / MARKER).write_text(f"Made by `trustnet synth` with seed {seed}. No account here is real.\n")


def _profiles(
    ids: pl.Series, kind: np.ndarray, reposting: np.ndarray, gambling: np.ndarray, rng: np.random.Generator
) -> pl.DataFrame:
    def counts(log_median: np.ndarray, spread: float) -> np.ndarray:
        return rng.lognormal(log_median, spread).astype(np.int64)

    effort = 1 - np.maximum(reposting, gambling)
    return pl.select(
        user_id=ids,
        screen_name="合成用户" + pl.Series(counts(9 - 4 * effort, 2)).cast(pl.String),
        description=pl.when(pl.Series(rng.random(len(ids)) < 0.3 + 0.5 * effort)).then(pl.lit("这是一个合成账号")),
        followers=counts(5.5 - 2 * gambling, 1.2),
        following=counts(5.3 + 1.5 * gambling, 0.8),
        post_count=counts(6 + 2 * reposting, 1) + 1,
        level=rng.binomial(40, 0.15 + 0.3 * effort * rng.random(len(ids))),
        label=pl.Series(_KINDS).gather(kind),
    )


def _posts(
    ids: pl.Series, reposting: np.ndarray, gambling: np.ndarray, mean: int, names: pl.Series, rng: np.random.Generator
) -> pl.DataFrame:
    counts = rng.negative_binomial(3, 3 / (3 + mean), len(ids))
    author = np.repeat(np.arange(len(ids)), counts)
    total = len(author)

    def chance(probability: np.ndarray | float) -> np.ndarray:
        return rng.random(total) < probability

    enters, relays = chance(0.8 * gambling[author]), chance(reposting[author])
    own = ~enters & ~relays
    topics = np.where(chance(0.6) & own, rng.integers(1000, size=len(ids))[author], rng.integers(1000, size=total))
    picture, other = rng.integers(max(len(names), 1), size=(2, total))
    has_picture = chance(np.where(relays, 0.5, 0.2)) & ~enters & (len(names) > 0)
    text = (
        pl.when(pl.Series(enters))
        .then(phrases.lottery_entries(total, rng))
        .when(pl.Series(has_picture))
        .then(phrases.captions(np.where(chance(np.where(own, 0.9, 0.3)), picture, other)))
        .otherwise(phrases.remarks(topics, rng))
    )
    attention = rng.lognormal(0, 0.8, len(ids))[author] * np.where(own, 1, 0.2)
    return pl.select(
        user_id=ids.gather(author),
        created_at=pl.Series(_seconds(author, counts, enters, relays, rng) * 1_000_000).cast(TIME),
        text=text,
        is_repost=~own,
        likes=rng.poisson(2 * attention),
        reposts=rng.poisson(0.2 * attention),
        comments=rng.poisson(0.7 * attention),
        client=pl.Series(_CLIENTS).gather(np.where(relays & chance(0.3), 3, rng.integers(3, size=len(ids))[author])),
        images=pl.when(pl.Series(has_picture)).then(names.gather(picture, null_on_oob=True)),
    )


def _seconds(
    author: np.ndarray, counts: np.ndarray, enters: np.ndarray, relays: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draw posting times: reposts on a timer, lottery entries about daily, and other posts at irregular intervals."""
    total = len(author)
    timer = rng.choice([600, 1800, 3600], len(counts))[author] + rng.normal(0, 20, total)
    gaps = np.select(
        [enters, relays], [rng.uniform(8 * _HOUR, 40 * _HOUR, total), timer], rng.lognormal(10, 1.6, total)
    )
    elapsed = np.concatenate([[0], gaps.astype(np.int64).cumsum()])
    since_first = elapsed[1:] - elapsed[counts.cumsum() - counts][author]
    return _START + rng.integers(30 * _DAY, size=len(counts))[author] + since_first
