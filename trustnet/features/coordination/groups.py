"""Coordinated groups with their evidence, and what they add to an account's features."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from trustnet.data.accounts import Data, read_accounts
from trustnet.data.windows import ACCOUNT, Windows, cut_windows
from trustnet.errors import InputError
from trustnet.features.base import MIN_ACCOUNTS_TO_COMPARE, CrossAccountGroup
from trustnet.features.coordination.acts import MOMENT_SECONDS, acts_by_kind
from trustnet.features.coordination.chance import MIN_SHARED, VIRAL, unlikely_pairs
from trustnet.features.table import FeatureTable, Traits

_TIES_AT_ONCE = 100_000
_EVIDENCE = {
    "texts": "{} texts posted alike, such as “{}” by {} of them",
    "links": "{} links in common, such as {} from {} of them",
    "pictures": "{} pictures in common, such as {} from {} of them",
    "moments": "{} moments of posting together, such as {} by {} of them",
}


class CoordinationFeatures(CrossAccountGroup):
    def compare(self, users: pl.DataFrame, shards: Iterable[tuple[int, Windows]]) -> FeatureTable:
        if users.height < MIN_ACCOUNTS_TO_COMPARE or not (acts := acts_by_kind(shards)):
            return FeatureTable(users.height)
        numbered = users.select("user_id").with_row_index(ACCOUNT)
        members = numbered.join(_members(users, acts)[0], ACCOUNT, "left", maintain_order="left")
        acted = np.isin(np.arange(users.height), pl.concat(rows[ACCOUNT].unique() for rows in acts.values()))
        sizes = np.where(acted, members["group_size"].fill_null(0).to_numpy(), np.nan)
        leader = pl.when(pl.col("group").is_not_null()).then(pl.col("user_id").min().over("group"))
        return FeatureTable(
            users.height,
            {"coordinated_accounts": sizes},
            sentences={"coordinated_accounts": "accounts in its coordinated group"},
            ties={"coordination": members.select(pl.concat_list(leader).list.drop_nulls()).to_series()},
            traits={"coordinated_accounts": Traits(leaning=1, grows_with_input=True)},
        )


def find_groups(data: Data, max_posts: int = 200) -> pl.DataFrame:
    """`user_id`, `group`, `group_size` and `evidence`, for the accounts that are in a group. Group 0 is the largest."""
    windows = cut_windows(read_accounts(data, labels=False), max_posts)
    if not (acts := acts_by_kind([(0, windows)], examples=True)):
        raise InputError("Finding groups needs posts with text, created_at or images.")
    members, pairs = _members(windows.users, acts)
    evidence = pl.concat(_evidence(kind, acts[kind], members, pairs[kind]) for kind in acts)
    evidence = evidence.group_by("group").agg(pl.col("evidence").str.join("; "))
    named = members.join(evidence, on="group").join(windows.users.select("user_id").with_row_index(ACCOUNT), on=ACCOUNT)
    return named.select("user_id", "group", "group_size", "evidence").sort("group", "user_id")


def _members(users: pl.DataFrame, acts: dict[str, pl.DataFrame]) -> tuple[pl.DataFrame, dict[str, pl.DataFrame]]:
    """Rows of `account`, `group` and `group_size`; and for each kind of act, the accounts that it tied."""
    # In the order of their ids, so that the order of the input cannot break a tie.
    by_id = users["user_id"].arg_sort()
    ranked = pl.lit(by_id.arg_sort()).gather(pl.col(ACCOUNT)).alias(ACCOUNT)
    pairs = {
        kind: unlikely_pairs(rows.with_columns(ranked), users.height, _resolution(rows) if kind == "moments" else None)
        for kind, rows in acts.items()
    }
    ends = pl.concat(pairs.values()).cast(pl.Int32).to_numpy().T
    ties = sparse.csr_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(users.height,) * 2)
    # A tie counts only where its two accounts have a partner in common, so one stray tie cannot join two groups.
    pieces = np.array_split(ends, ends.shape[1] // _TIES_AT_ONCE + 1, axis=1)
    firm = np.hstack([some[:, (ties[some[0]] * ties[some[1]]).sum(1) > 0] for some in pieces])
    piece = connected_components(
        sparse.coo_array((np.ones(firm.shape[1], bool), tuple(firm)), shape=ties.shape), False
    )[1]
    members = pl.DataFrame({ACCOUNT: by_id, "piece": piece}).with_columns(group_size=pl.len().over("piece"))
    number = pl.struct(-pl.col("group_size").cast(pl.Int64), "piece").rank("dense") - 1
    members = members.filter(pl.col("group_size") >= 3).select(ACCOUNT, "group_size", group=number)
    return members, {
        kind: by_id.gather(rows[ACCOUNT].unique()).alias(ACCOUNT).to_frame() for kind, rows in pairs.items()
    }


def _resolution(moments: pl.DataFrame) -> int:
    """Some platforms give whole minutes, or only days."""
    seconds = moments["example"].dt.epoch("s").to_numpy()
    return max(MOMENT_SECONDS, int(np.gcd.reduce(np.append(seconds - seconds[:1].sum(), 86400))))


def _evidence(kind: str, acts: pl.DataFrame, members: pl.DataFrame, tied: pl.DataFrame) -> pl.DataFrame:
    """For each group that this kind of act tied: the acts that are mostly its own, and the most shared of them."""
    acts = acts.with_columns(everyone=pl.len().over("act")).filter(pl.col("everyone") <= VIRAL)
    shared = (
        acts.join(members.join(tied, on=ACCOUNT), on=ACCOUNT)
        .group_by("group", "act")
        .agg(pl.col("example").min(), pl.col("everyone").first(), sharers=pl.len())
        .filter(pl.col("sharers") >= 2)
        .sort(pl.col("sharers") ** 2 / pl.col("everyone"), "example", descending=True)
        .group_by("group")
        .agg(pl.col("example", "sharers").first(), acts=pl.len())
        .filter(pl.col("acts") >= MIN_SHARED)
    )
    example = pl.col("example").dt.strftime("%F %T UTC") if kind == "moments" else pl.col("example").str.slice(0, 80)
    return shared.select("group", evidence=pl.format(_EVIDENCE[kind], "acts", example, "sharers"))
