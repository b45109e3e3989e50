"""Features of the graph of follows: degree, reciprocity, and what an account's neighbours are like."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from trustnet.data.accounts import Accounts
from trustnet.data.windows import Windows
from trustnet.features.base import CrossAccountGroup
from trustnet.features.behaviour.profile import ProfileFeatures
from trustnet.features.graph import RELATIONS, FollowGraph
from trustnet.features.table import FOLLOWS, FeatureTable, Traits

# They need no posts, and they depend on how much of the graph was crawled.
TRAITS = Traits(source="profile", grows_with_input=True)

_OF_GRAPH = {
    "in_degree": "followers in the input's follows",
    "out_degree": "accounts followed in the input's follows",
    "out_reciprocity": "share of those it follows that follow it back",
    "in_reciprocity": "share of its followers that it follows back",
}
_SHARES = ("out_reciprocity", "in_reciprocity")
_AVERAGED = ("followers", "following", "post_count", "age_days", *_OF_GRAPH)


class FollowFeatures(CrossAccountGroup):
    """Degree, reciprocity, and means over neighbours on a log scale. An account that no follow names has none."""

    def applies_to(self, accounts: Accounts) -> bool:
        return not accounts.follows.is_empty()

    def compare(self, users: pl.DataFrame, shards: Iterable[tuple[int, Windows]]) -> FeatureTable:
        parts, follows = [], []
        for _, windows in shards:
            parts.append(replace(ProfileFeatures().compute(windows, "cpu"), quotes={}, conduct={}))
            follows += [] if windows.follows is None else [windows.follows]
        if not any(map(len, follows)):
            return FeatureTable(users.height)
        profiles, graph = FeatureTable.concat(parts), FollowGraph.of(users["user_id"], pl.concat(follows))
        of_nodes = _degrees(graph)
        scalars, descriptions = {name: values[graph.nodes] for name, values in of_nodes.items()}, dict(_OF_GRAPH)
        values, described = profiles.scalars | of_nodes, profiles.descriptions | _OF_GRAPH
        for name in filter(values.__contains__, _AVERAGED):
            for relation, means in graph.neighbour_means(np.log1p(values[name])).items():
                scalars[f"{name}_of_{relation}"] = np.expm1(means).round(6)
                descriptions[f"{name}_of_{relation}"] = f"{described[name]}, on average among {RELATIONS[relation]}"
        traits = {name: replace(TRAITS, unit="share") if name.startswith(_SHARES) else TRAITS for name in scalars}
        graph = replace(graph, scalars=profiles.scalars | scalars)
        return FeatureTable(users.height, scalars, descriptions=descriptions, traits=traits, graphs={FOLLOWS: graph})


def _degrees(graph: FollowGraph) -> dict[str, np.ndarray]:
    adjacency = graph.adjacency
    incoming, outgoing, mutual = adjacency.sum(0), adjacency.sum(1), adjacency.multiply(adjacency.T).sum(1)
    is_named = incoming + outgoing > 0  # a crawl that names no follow of an account most likely did not ask for any
    return {
        "in_degree": np.where(is_named, incoming, np.nan),
        "out_degree": np.where(is_named, outgoing, np.nan),
        "out_reciprocity": mutual / np.where(outgoing > 0, outgoing, np.nan),
        "in_reciprocity": mutual / np.where(incoming > 0, incoming, np.nan),
    }
