"""Which accounts to label next: the most informative for training, or a random sample for an audit."""

import numpy as np
import polars as pl
import xxhash

from trustnet.core.errors import InputError
from trustnet.features.table import FeatureTable
from trustnet.heads.scaling import Scaler

_CANDIDATES_EACH = 4


def select_for_labelling(users: pl.DataFrame, table: FeatureTable, scores: pl.DataFrame, count: int) -> pl.DataFrame:
    """Choose unlabelled accounts by uncertainty sampling, made diverse with k-means++.

    Args:
        users: The accounts, with their labels.
        table: The features of the accounts.
        scores: Their scores.
        count: How many to choose.
    """
    from sklearn.cluster import kmeans_plusplus

    _check_count(count)
    uncertainty = 0.5 - np.abs(scores["fake_probability"].to_numpy() - 0.5)
    by_id = users["user_id"].arg_sort().to_numpy()
    rows = by_id[users["label"].is_null().to_numpy()[by_id]]
    rows = rows[np.argsort(-uncertainty[rows], kind="stable")][: count * _CANDIDATES_EACH]
    if len(rows) > count and (names := table.known_scalars()):
        points = Scaler.fit(table.matrix(names)).transform(table.matrix(names)[rows])
        picks = np.unique(kmeans_plusplus(points, count, sample_weight=uncertainty[rows] + 1e-6, random_state=0)[1])
        rows = np.append(rows[picks], np.delete(rows, picks))  # twins can be picked twice, so others fill up
    return _named(users).hstack(scores.select("fake_probability", "reasons"))[rows[:count]]


def random_sample(users: pl.DataFrame, count: int, seed: int) -> pl.DataFrame:
    """Draw `count` of `users` at random, whatever their order. With one `seed`, a larger sample starts the same."""
    _check_count(count)
    keys = [xxhash.xxh3_64_intdigest(f"{seed}\n{user_id}".encode()) for user_id in users["user_id"]]
    return _named(users)[np.argsort(np.array(keys, np.uint64))[:count]]


def _named(users: pl.DataFrame) -> pl.DataFrame:
    return users.select(name for name in ("user_id", "label", "screen_name") if name in users)


def _check_count(count: int) -> None:
    if count < 1:
        raise InputError("count must be at least 1.")
