"""MAPM's ablations: the method again without each deep module."""

from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import polars as pl
from sklearn import metrics

from trustnet.features.table import FeatureTable
from trustnet.heads.base import Head

_MODULES = {
    "SIDN": ["interval_error", "interval_embedding"],
    "BERT": ["topic_*", "text_embedding"],
    "CLIP": ["consistency"],
    "forgery": ["forgery", "forged_share"],
}
_SILHOUETTE_SAMPLE = 5000  # it compares all pairs


def ablated_tables(table: FeatureTable) -> dict[str, FeatureTable | None]:
    """Return `table` without each deep module's features, or None for a module that gave it none."""
    known = [*table.known_scalars(), *table.vectors]
    modules = _MODULES | {"all deep modules": [like for patterns in _MODULES.values() for like in patterns]}
    tables: dict[str, FeatureTable | None] = {}
    for module, patterns in modules.items():
        dropped = {name for name in known if any(fnmatchcase(name, like) for like in patterns)}
        tables[f"without {module}"] = table.without(dropped) if dropped else None
    return tables


def cluster_metrics(head: Head, table: FeatureTable) -> dict[str, Any]:
    """Return three internal clustering metrics of `head` on all of `table`, or none if it cannot cluster."""
    if not {"cluster", "embed"} <= head.abilities:
        return {}
    clusters = head.fit_assign(table, pl.repeat(None, len(table), dtype=pl.String, eager=True))
    points = head.embed(table)
    sample = np.random.default_rng(0).permutation(len(points))[:_SILHOUETTE_SAMPLE]
    if not 1 < len(np.unique(clusters[sample])) < len(sample):
        return {}
    return {
        "davies_bouldin": float(metrics.davies_bouldin_score(points, clusters)),
        "calinski_harabasz": float(metrics.calinski_harabasz_score(points, clusters)),
        "silhouette": float(metrics.silhouette_score(points[sample], clusters[sample])),
    }
