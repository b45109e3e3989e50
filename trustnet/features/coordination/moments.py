"""Posting times as acts: the short windows in which accounts post together, and what chance says of them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from trustnet.core.workers import Workers
from trustnet.data.spill import Block, map_array, spill, spill_array
from trustnet.data.time_precision import MINUTE
from trustnet.data.windows import ACCOUNT
from trustnet.features.coordination.sharers import count_sharers

TICK_SECONDS = 10

_WINDOW_TICKS = 13  # a minute either side of a signal, also where times are whole minutes
_SURROUNDING_TICKS = 180  # on each side
_TICKS_AT_ONCE = 200_000
_SLOT_SECONDS = 120
_SLOT_LEAD_SECONDS = 30  # so that no slot begins at a full or a quarter hour, where scheduled posts fall
_HOUR, _DAY, _WEEK = 30, 720, 5040  # in slots
_QUARTER_HOURS = [0, 7, 15, 22]  # the slots of an hour that hold them


def timed_posts(posts: pl.DataFrame) -> pl.DataFrame:
    """Rows of `account`, `habit` and the tick as `act`, for the posts whose times are known to the minute.

    `habit` is the chance of a post at that time from the account's own rhythm: how often it posts in the minutes
    around, or at that minute of other hours. On the quarter hours, where unrelated schedules meet, it is also how
    often it posts at that time on other days, and in other weeks.

    Args:
        posts: The posts of `Windows`, with `created_at` and `time_precision`.
    """
    rows = posts.filter(pl.col("time_precision") <= MINUTE)
    rows = rows.select(ACCOUNT, second=pl.col("created_at").dt.epoch("s")).drop_nulls()
    account, second = rows[ACCOUNT].to_numpy().astype(np.int64), rows["second"].to_numpy()
    slot = (second + _SLOT_LEAD_SECONDS) // _SLOT_SECONDS
    is_first = (np.diff(account, prepend=-1) != 0) | (np.diff(slot, prepend=0) != 0)
    account, slot = account[is_first], slot[is_first]
    habit = np.maximum(_recurrence(account, slot, 1), _recurrence(account, slot, _HOUR))
    marked = np.isin(slot % _HOUR, _QUARTER_HOURS)
    for period in (_DAY, _WEEK):
        habit[marked] = np.maximum(habit[marked], _recurrence(account[marked], slot[marked], period))
    tick = (second // TICK_SECONDS).astype(np.int32)
    return pl.DataFrame({ACCOUNT: rows[ACCOUNT], "act": tick, "habit": habit[is_first.cumsum() - 1]})


def as_moments(workers: Workers, shards: Sequence[Block]) -> list[Block]:
    """Replace each tick with the first tick of the window that holds it.

    Args:
        workers: Where the tasks run.
        shards: What `timed_posts` gives for each shard.
    """
    ticks, counts = (each.to_numpy() for each in count_sharers(workers, shards, 1).select("act", "uses"))
    # No window spans a long pause, so the ticks on either side of one can be placed apart.
    pauses = np.flatnonzero(np.diff(ticks) >= _WINDOW_TICKS) + 1
    cuts = pauses[np.diff(pauses // _TICKS_AT_ONCE, prepend=0) > 0]
    spans = zip(np.split(ticks, cuts), np.split(counts, cuts), strict=True)
    placed = workers.map(lambda span: _window_starts(*span), spans)
    folder = workers.scratch
    stored = spill_array(folder, np.concatenate(list(placed)))

    def relabel(shard: Block) -> Block:
        rows, starts = shard.load().sort("act"), map_array(stored)
        window = np.searchsorted(starts, rows["act"].to_numpy(), "right") - 1
        return spill(folder, rows.with_columns(act=starts[window]))

    return list(workers.map(relabel, shards))


def background(starts: np.ndarray, sharers: np.ndarray) -> np.ndarray:
    """How many accounts would post in each window at the rate of the hour around it.

    Args:
        starts: The first tick of each window, in order.
        sharers: How many accounts posted in each.
    """
    before = np.append(0, sharers.cumsum())
    first, end = (np.searchsorted(starts, starts + side * _SURROUNDING_TICKS) for side in (-1, 1))
    return (before[end] - before[first] - sharers) * _WINDOW_TICKS / (2 * _SURROUNDING_TICKS - _WINDOW_TICKS)


def _recurrence(account: np.ndarray, slot: np.ndarray, period: int) -> np.ndarray:
    """A nearest-neighbour estimate of the share of periods in which the account posts at the same phase."""
    series = account * period + slot % period
    order = np.argsort(series, kind="stable")  # each series stays in the order of time
    steps = np.diff(slot[order], prepend=0) // period
    since = (np.diff(series[order], prepend=-1) == 0) / np.maximum(2 * steps - 1, 1)
    rate = np.empty(len(slot), np.float32)
    rate[order] = np.maximum(since, np.roll(since, -1))
    return rate


def _window_starts(ticks: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Greedy non-maximum suppression: the fullest windows are placed first, since a fixed grid would cut bursts."""
    is_start, left = np.zeros(len(ticks), bool), np.arange(len(ticks))
    while len(left):
        at, before = ticks[left].astype(np.int64), np.append(0, counts[left].cumsum(dtype=np.int64))
        end = np.searchsorted(at, at + _WINDOW_TICKS)
        # Ties are broken by a scrambled tick. Broken by time, an even stream would take a round for each window.
        priority = (before[end] - before[:-1]) << 32 | at * 0x9E3779B1 & 0xFFFFFFFF
        is_peak = np.ones(len(at), bool)
        for shift in range(1, _WINDOW_TICKS):
            overlap, later_wins = at[shift:] - at[:-shift] < _WINDOW_TICKS, priority[shift:] > priority[:-shift]
            is_peak[:-shift] &= ~(overlap & later_wins)
            is_peak[shift:] &= ~(overlap & ~later_wins)
        peak = np.maximum.accumulate(np.where(is_peak, np.arange(len(at)), 0))
        is_placed = is_peak[peak] & (np.arange(len(at)) < end[peak])
        is_start[left[is_peak]] = True
        left = left[~is_placed]
    return ticks[is_start]
