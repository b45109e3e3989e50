"""How many accounts did each act, counted in partitions by act."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from trustnet.core.workers import Workers
from trustnet.data.spill import Block, hash_ranges, load_blocks, spill_by_key
from trustnet.data.windows import ACCOUNT

_PARTITION_ROWS = 1_000_000  # each shard writes a block for each partition, so small ones are slow


def partitions(workers: Workers, rows: int, most: int) -> np.ndarray:
    """Return the first keys of ranges of hashes that split `rows` among `workers`, about `most` to a range."""
    count = max(math.ceil(rows / most), 1)
    return hash_ranges(count + -count % min(count, workers.count))  # so that no worker idles in the last round


def count_sharers(workers: Workers, shards: Sequence[Block], at_least: int = 2) -> pl.DataFrame:
    """Return rows of `act`, its `sharers`, the `repeaters` among them, and its `uses`, sorted by act.

    Args:
        workers: Where the tasks run.
        shards: Rows of `account` and `act`. No account is in two blocks.
        at_least: The fewest sharers of an act that is listed.
    """
    ranges = partitions(workers, sum(block.height for block in shards), _PARTITION_ROWS)
    with workers.with_own_scratch() as own:
        counted = own.map(partial(_count_in_shard, own.scratch, ranges), shards)
        return pl.concat(own.map(partial(_add_up, at_least), zip(*counted, strict=True))).sort("act")


def _count_in_shard(folder: Path, ranges: np.ndarray, shard: Block) -> list[Block]:
    uses = shard.load().group_by("act", ACCOUNT).len()
    counts = uses.group_by("act").agg(sharers=pl.len(), repeaters=(pl.col("len") > 1).sum(), uses=pl.col("len").sum())
    return spill_by_key(folder, counts.select(pl.col("act").hash().alias("key"), pl.all()).sort("key"), ranges)


def _add_up(at_least: int, partition: Sequence[Block]) -> pl.DataFrame:
    return load_blocks(partition).drop("key").group_by("act").sum().filter(pl.col("sharers") >= at_least)
