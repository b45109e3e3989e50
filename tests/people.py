"""Made-up accounts that sleep, chat and repost as people do, and bots to set beside them."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

START = datetime(2024, 1, 1, tzinfo=UTC)
DAY = 86400


def timeline(name, seconds, **columns):
    times = pl.lit(START) + pl.duration(seconds=pl.Series(np.asarray(seconds).astype(int)))
    return pl.DataFrame({"user_id": [name] * len(seconds), **columns}).with_columns(created_at=times)


def waking_seconds(rng, sessions, days):
    starts = rng.integers(days, size=sessions) * DAY + rng.uniform(8, 22, sessions) * 3600
    seconds = np.repeat(starts, rng.geometric(0.5, sessions))
    return np.sort(seconds + rng.lognormal(5.5, 1.2, len(seconds)))


def remarks(rng, count):
    def remark(words):
        text = "".join(map(chr, rng.integers(0x4E00, 0x5E00, words)))
        return rng.choice([text, text, f"{text}[哈哈]", f"回复@朋友{words}:{text}", f"{text} http://t.cn/{words}"])

    return [remark(words) for words in rng.lognormal(2.8, 0.7, count).astype(int) + 1]


def people(count, seed):
    rng = np.random.default_rng(seed)
    ids, timelines = [f"person-{seed}-{number}" for number in range(count)], []
    for name in ids:
        seconds = waking_seconds(rng, rng.integers(3, 40), rng.integers(5, 200))
        reposts, likes = rng.random(len(seconds)) < rng.beta(2, 3), rng.poisson(1, len(seconds))
        timelines.append(timeline(name, seconds, text=remarks(rng, len(seconds)), is_repost=reposts, likes=likes))
    counts = {"followers": (5.3, 1.2), "following": (5.4, 0.8), "post_count": (6.8, 0.8)}
    users = {name: rng.lognormal(*shape, count).astype(int) + 1 for name, shape in counts.items()}
    return {"users": pl.DataFrame({"user_id": ids, **users}), "posts": pl.concat(timelines)}


def joined(*crawls):
    return {
        name: pl.concat([crawl[name] for crawl in crawls if name in crawl], how="diagonal_relaxed")
        for name in ("users", "posts")
    }
