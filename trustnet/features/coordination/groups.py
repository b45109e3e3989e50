"""Coordinated groups with their evidence, and what they add to an account's features."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy import sparse

from trustnet.core.errors import InputError
from trustnet.data.accounts import Data, read_accounts
from trustnet.data.windows import ACCOUNT, Windows, cut_windows
from trustnet.features.base import MIN_ACCOUNTS_TO_COMPARE, CrossAccountGroup
from trustnet.features.coordination.acts import Acts, collect_acts
from trustnet.features.coordination.biclusters import find_biclusters
from trustnet.features.coordination.incidence import Incidence
from trustnet.features.coordination.merging import merge
from trustnet.features.coordination.moments import TICK_SECONDS, background
from trustnet.features.coordination.validation import significant_biclusters
from trustnet.features.table import FeatureTable, Traits

_EVIDENCE = {
    **dict.fromkeys(["copies", "near copies", "rewordings"], "{} texts posted alike, such as “{}” by {} of them"),
    "links": "{} links in common, such as {} from {} of them",
    "pictures": "{} pictures in common, such as {} from {} of them",
    "reposts": "{} reposted sources in common, such as {} by {} of them",
    "moments": "{} moments of posting together, such as the two minutes from {} by {} of them",
}


class CoordinationFeatures(CrossAccountGroup):
    """The size of each account's coordinated group, and an edge key that its members share."""

    def compare(self, users: pl.DataFrame, shards: Iterable[tuple[int, Windows]]) -> FeatureTable:
        if users.height < MIN_ACCOUNTS_TO_COMPARE or not (acts := collect_acts(shards, users.height)).by_kind:
            return FeatureTable(users.height)
        numbered = users.select("user_id").with_row_index(ACCOUNT)
        members = numbered.join(_search(users, acts)[0], ACCOUNT, "left", maintain_order="left")
        acted = np.isin(np.arange(users.height), pl.concat(rows[ACCOUNT].unique() for rows in acts.by_kind.values()))
        sizes = np.where(acted, members["group_size"].fill_null(0).to_numpy(), np.nan)
        leader = pl.when(pl.col("group").is_not_null()).then(pl.col("user_id").min().over("group"))
        return FeatureTable(
            users.height,
            {"coordinated_accounts": sizes},
            descriptions={"coordinated_accounts": "accounts in its coordinated group"},
            edge_keys={"coordination": members.select(pl.concat_list(leader).list.drop_nulls()).to_series()},
            traits={"coordinated_accounts": Traits(monotone_direction=1, grows_with_input=True)},
        )


def find_groups(data: Data, max_posts: int = 200) -> pl.DataFrame:
    """Return `user_id`, `group`, `group_size` and `evidence` for each account in a group. Group 0 is the largest.

    Args:
        data: Accounts with their posts, in any form that `read_accounts` takes.
        max_posts: How many of each account's latest posts are read.
    """
    windows = cut_windows(read_accounts(data, labels=False), max_posts)
    if not (acts := collect_acts([(0, windows)], len(windows), examples=True)).by_kind:
        raise InputError("Finding groups needs posts with text, created_at, images or repost_of.")
    members, common = _search(windows.users, acts)
    evidence = pl.concat(_evidence(kind, rows, members, common[kind]) for kind, rows in acts.by_kind.items())
    # Of the degrees of likeness between texts, only the one that explains the most posts is quoted.
    evidence = evidence.filter(
        pl.int_range(pl.len()).over("group", "form") == pl.col("uses").arg_max().over("group", "form")
    )
    evidence = evidence.group_by("group").agg(pl.col("evidence").str.join("; "))
    named = members.join(evidence, on="group").join(windows.users.select("user_id").with_row_index(ACCOUNT), on=ACCOUNT)
    return named.select("user_id", "group", "group_size", "evidence").sort("group", "user_id")


def _search(users: pl.DataFrame, acts: Acts) -> tuple[pl.DataFrame, dict[str, pl.DataFrame]]:
    """Rows of `account`, `group` and `group_size`; and for each kind, rows of `group` and an `act` that made it."""
    # In the order of their ids, so that the order of the input cannot break a tie.
    by_id = users["user_id"].arg_sort()
    ranked = pl.lit(by_id.arg_sort()).gather(pl.col(ACCOUNT)).alias(ACCOUNT)
    posts = acts.posts[by_id.to_numpy()]
    found, alarms, common = [], np.zeros(0), {}
    for kind, rows in acts.by_kind.items():
        rows = rows.select(ranked, pl.exclude(ACCOUNT, "example"))
        incidence = Incidence.of(rows, posts, background if kind == "moments" else None)
        rings, their_alarms = significant_biclusters(find_biclusters(incidence), incidence)
        ring, act = rings.acts.nonzero()
        found.append(rings.members)
        common[kind] = (len(alarms) + ring, incidence.acts[act])
        alarms = np.append(alarms, their_alarms)
    members, group = merge(sparse.vstack(found, format="csr"), alarms)
    return members.with_columns(by_id.gather(members[ACCOUNT]).alias(ACCOUNT)), {
        kind: pl.DataFrame({"group": group[ring], "act": act}).unique() for kind, (ring, act) in common.items()
    }


def _evidence(kind: str, rows: pl.DataFrame, members: pl.DataFrame, common: pl.DataFrame) -> pl.DataFrame:
    """For each group that this kind of act made: how many acts, and the one that most members share."""
    rows = rows.filter(pl.col("act").is_in(common["act"].implode()))
    uses = rows.join(members, on=ACCOUNT).join(common, on=["group", "act"], how="semi")
    if kind == "moments":
        uses = uses.with_columns(
            example=pl.from_epoch(pl.col("act").cast(pl.Int64) * TICK_SECONDS).dt.strftime("%F %T UTC")
        )
    shared = (
        uses.group_by("group", "act")
        .agg(pl.col("example").min(), sharers=pl.col(ACCOUNT).n_unique())
        .sort("sharers", "example", descending=True)
        .group_by("group")
        .agg(pl.col("example", "sharers").first(), acts=pl.len(), uses=pl.col("sharers").sum())
    )
    example = pl.col("example").str.slice(0, 80)
    form = _EVIDENCE[kind]
    return shared.select("group", "uses", form=pl.lit(form), evidence=pl.format(form, "acts", example, "sharers"))
