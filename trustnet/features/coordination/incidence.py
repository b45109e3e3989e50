"""Which accounts did which acts of one kind, and how likely each of those uses is by chance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from numpy.lib.format import open_memmap
from scipy import sparse

from trustnet.core.workers import Workers
from trustnet.data.spill import Block, map_array
from trustnet.data.windows import ACCOUNT
from trustnet.features.coordination.products import masked_product
from trustnet.features.coordination.sharers import count_sharers

# A ring can be most of its input, and would then be its own baseline. So the input is taken as a sample of a
# platform that has this many accounts at least, and on which an act reaches this share of them at most.
_MIN_POPULATION = 1000
_MAX_REACH = 0.1
# People of like interests, or with one app, meet in rare content this much more often than others.
_HOMOPHILY, _RARE = 2, 0.04


@dataclass(frozen=True)
class Incidence:
    """The incidence matrix of accounts and their shared acts, with a configuration model as the null hypothesis.

    Its arrays are files that each task maps into memory, so a task reads only the rows that it uses.

    Attributes:
        folder: The folder of those files.
        uses: A binary matrix of accounts x acts, for the acts that two or more accounts share.
        by_act: Its transpose.
        habits: The entries of `uses`, each with its chance from the account's own rhythm.
        acts: The key of each column.
        sharers: How many accounts did each act.
        background: How many sharers each act would have without coordination.
        reach: For each act, the highest chance that an account can have of it.
        activity: Each account's share of all posts.
        homophily: The factor on the chance of a rare act. It is 1 for moments.
    """

    folder: Path
    uses: sparse.csr_array
    by_act: sparse.csr_array
    habits: sparse.csr_array
    acts: np.ndarray
    sharers: np.ndarray
    background: np.ndarray
    reach: np.ndarray
    activity: np.ndarray
    homophily: int

    @classmethod
    def of(
        cls,
        workers: Workers,
        shards: Sequence[Block],
        posts: np.ndarray,
        background: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    ) -> Self:
        """Lay out rows as a sparse matrix.

        Args:
            workers: Where the tasks run. Their scratch folder receives the files, and holds no other incidence.
            shards: Rows of `account`, `act` and optionally `habit`, in runs of accounts. A use may be repeated.
            posts: How many posts each account has.
            background: From the sorted acts and their numbers of sharers, to the sharers that each has anyway.
                It is given for moments, and not for content.
        """
        counts = count_sharers(workers, shards, 1 if background else 2).cast({"sharers": pl.Int64})
        acts, sharers = counts["act"].to_numpy(), counts["sharers"].to_numpy()
        of_acts = {
            "acts": acts,
            "sharers": sharers,
            "background": background(acts, sharers) if background else np.zeros(len(acts)),
            # What its sharers do again and again is a stock phrase, and may well be common all over the platform.
            "reach": np.maximum(counts["repeaters"].to_numpy() / sharers, _MAX_REACH),
        }
        for name, values in of_acts.items():
            np.save(workers.scratch / name, values[sharers > 1])
        np.save(workers.scratch / "activity", posts / max(posts.sum(), 1))
        _write_uses(workers, shards, sharers[sharers > 1], len(posts))
        return cls.open(workers.scratch, 1 if background else _HOMOPHILY)

    @classmethod
    def open(cls, folder: Path, homophily: int) -> Self:
        """Map the files that `of` wrote into `folder`. `homophily` is the attribute of that name."""
        arrays = {path.stem: map_array(path) for path in folder.glob("*.npy")}
        shape = len(arrays["activity"]), len(arrays["acts"])
        by_account = arrays["act_of_use"], arrays["account_starts"]
        return cls(
            folder,
            sparse.csr_array((arrays["ones"], *by_account), shape),
            sparse.csr_array((arrays["ones"], arrays["account_of_use"], arrays["act_starts"]), shape[::-1]),
            sparse.csr_array((arrays["habits"], *by_account), shape),
            homophily=homophily,
            **{name: arrays[name] for name in ("acts", "sharers", "background", "reach", "activity")},
        )

    def __reduce__(self) -> tuple[Callable[[Path, int], Self], tuple[Path, int]]:
        """Another process maps the files itself."""
        return self.open, (self.folder, self.homophily)

    @property
    def population(self) -> int:
        """How many accounts the null model assumes."""
        return max(len(self.activity), _MIN_POPULATION)

    def expected(self, activity: np.ndarray, accounts: np.ndarray | int, acts: np.ndarray) -> np.ndarray:
        """How many uses of each act chance gives to so many accounts, with so much activity between them.

        Args:
            activity: The accounts' share of all posts.
            accounts: How many they are.
            acts: The column of the act.
        """
        baseline = np.minimum(self.background[acts], self.sharers[acts])
        drawn = activity * (self.sharers[acts] - baseline) * len(self.activity) / self.population
        return activity * baseline + np.minimum(drawn, self.reach[acts] * accounts)

    def surprisal(self, members: sparse.csr_array, acts: sparse.csr_array, factor: int = 1) -> np.ndarray:
        """For each bicluster, minus the logarithm of the chance of its uses.

        Args:
            members: Biclusters x accounts, of ones.
            acts: Biclusters x acts, of ones.
            factor: By how much the chance of a rare use is raised first.
        """
        accounts = np.unique(members.indices)
        uses = self.habits[accounts]
        chance = self.expected(np.repeat(self.activity[accounts], np.diff(uses.indptr)), 1, uses.indices)
        chance = np.maximum(chance, np.minimum(factor * chance, _RARE))
        uses.data = -np.log(np.minimum(np.maximum(chance, uses.data), 1), dtype=np.float32).astype(float)
        return masked_product(members[:, accounts], uses, acts).sum(1)


def _write_uses(workers: Workers, shards: Sequence[Block], sharers: np.ndarray, accounts: int) -> None:
    """Write the arrays of the matrix and of its transpose, one shard at a time."""
    folder, act_starts = workers.scratch, np.append(0, sharers.cumsum()).astype(np.int32)
    np.save(folder / "act_starts", act_starts)

    def new_array(name: str, dtype: type) -> np.memmap:
        return open_memmap(folder / f"{name}.npy", "w+", dtype, (int(act_starts[-1]),))

    ones, act_of_use, account_of_use = (new_array(name, np.int32) for name in ("ones", "act_of_use", "account_of_use"))
    habits, per_account, done = new_array("habits", np.float32), np.zeros(accounts, np.int64), 0
    for uses in workers.map(partial(_shared_uses, folder / "acts.npy"), shards):
        account, act = uses[ACCOUNT].to_numpy(), uses["act"].to_numpy()
        rows = slice(done, done := done + uses.height)
        ones[rows], act_of_use[rows] = 1, act
        if "habit" in uses:
            habits[rows] = uses["habit"].to_numpy()
        account_of_use[act_starts[act] + uses["rank"].to_numpy()] = account
        np.add.at(act_starts, act, np.int32(1))  # to where the next shard's sharers go
        np.add.at(per_account, account, 1)
    np.save(folder / "account_starts", np.append(0, per_account.cumsum()).astype(np.int32))
    if workers.is_remote:  # a network file system shows other nodes only what was flushed
        for array in (ones, act_of_use, account_of_use, habits):
            array.flush()


def _shared_uses(acts: Path, shard: Block) -> pl.DataFrame:
    """Return a row for each account and shared act, in order: the act's column, and the account's `rank` in it."""
    rows, shared = shard.load().drop("example", strict=False).sort("act"), map_array(acts)
    first, end = (np.searchsorted(shared, rows["act"].to_numpy(), side) for side in ("left", "right"))
    rows = rows.with_columns(pl.col(ACCOUNT).cast(pl.Int32), act=first.astype(np.int32)).filter(first < end)
    rows = rows.group_by(ACCOUNT, "act").sum().sort("act", ACCOUNT)
    act = rows["act"].to_numpy()
    return rows.with_columns(rank=np.arange(len(act)) - np.searchsorted(act, act)).sort(ACCOUNT, maintain_order=True)
