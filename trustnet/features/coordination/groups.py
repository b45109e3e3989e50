"""Coordinated groups with their evidence, and what they add to an account's features."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import polars as pl
from scipy import sparse

from trustnet.core.errors import InputError
from trustnet.core.workers import Workers, local_workers
from trustnet.data.accounts import Data
from trustnet.data.layout import Layout
from trustnet.data.sharded_windows import ShardedWindows, as_sharded
from trustnet.data.shards import open_shards
from trustnet.data.spill import Block
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import MIN_ACCOUNTS_TO_COMPARE, CrossAccountGroup
from trustnet.features.coordination.acts import StoredActs, store_acts
from trustnet.features.coordination.biclusters import Biclusters, Seeds, find_biclusters, seed_batches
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
        if users.height < MIN_ACCOUNTS_TO_COMPARE:
            return FeatureTable(users.height)
        with as_sharded(shards) as sharded:
            if not (acts := store_acts(sharded)).by_kind:
                return FeatureTable(users.height)
            members = _search(sharded.workers, users, acts)[0]
        members = users.select("user_id").with_row_index(ACCOUNT).join(members, ACCOUNT, "left", maintain_order="left")
        sizes = np.where(acts.acted, members["group_size"].fill_null(0).to_numpy(), np.nan)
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
    with open_shards(data, None, False, Layout()) as shards, local_workers() as workers:
        users, acts = shards.whole.users, store_acts(ShardedWindows.of(shards, workers, max_posts), examples=True)
        if not acts.by_kind:
            raise InputError("Finding groups needs posts with text, created_at, images or repost_of.")
        members, common = _search(workers, users, acts)
        uses = {
            kind: pl.concat(workers.map(partial(_common_uses, members, common[kind]), blocks))
            for kind, blocks in acts.by_kind.items()
        }
    evidence = pl.concat(_evidence(kind, rows) for kind, rows in uses.items())
    # Of the degrees of likeness between texts, only the one that explains the most posts is quoted.
    evidence = evidence.filter(
        pl.int_range(pl.len()).over("group", "form") == pl.col("uses").arg_max().over("group", "form")
    )
    evidence = evidence.group_by("group").agg(pl.col("evidence").str.join("; "))
    named = members.join(evidence, on="group").join(users.select("user_id").with_row_index(ACCOUNT), on=ACCOUNT)
    return named.select("user_id", "group", "group_size", "evidence").sort("group", "user_id")


def _search(workers: Workers, users: pl.DataFrame, acts: StoredActs) -> tuple[pl.DataFrame, dict[str, pl.DataFrame]]:
    """Rows of `account`, `group` and `group_size`; and for each kind, rows of `group` and an `act` that made it."""
    found, alarms, common = [], np.zeros(0), {}
    for kind, blocks in acts.by_kind.items():
        made_by = []
        with workers.with_own_scratch() as own:
            incidence = Incidence.of(own, blocks, acts.posts, background if kind == "moments" else None)
            for rings, their_alarms in own.map(partial(_rings, incidence), seed_batches(incidence)):
                ring, act = rings.acts.nonzero()
                found.append(rings.members)
                made_by.append(pl.DataFrame({"ring": len(alarms) + ring.astype(int), "act": incidence.acts[act]}))
                alarms = np.append(alarms, their_alarms)
        common[kind] = pl.concat(made_by)
    # In the order of their ids and without the last digits of sums, so that the order of the input breaks no tie.
    by_id = users["user_id"].arg_sort()
    members, group = merge(sparse.vstack(found, format="csr")[:, by_id.to_numpy()], alarms.round(6))
    return members.with_columns(by_id.gather(members[ACCOUNT]).alias(ACCOUNT)), {
        kind: rows.select("act", group=group[rows["ring"].to_numpy()]).unique() for kind, rows in common.items()
    }


def _rings(incidence: Incidence, seeds: Seeds) -> tuple[Biclusters, np.ndarray]:
    return significant_biclusters(find_biclusters(incidence, seeds), incidence)


def _common_uses(members: pl.DataFrame, common: pl.DataFrame, shard: Block) -> pl.DataFrame:
    """The rows of a shard in which a member does an act that made its group."""
    return shard.load().join(members, on=ACCOUNT).join(common, on=["group", "act"], how="semi")


def _evidence(kind: str, uses: pl.DataFrame) -> pl.DataFrame:
    """For each group that this kind of act made: how many acts, and the one that most members share."""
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
