"""A model for a platform that training never saw."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import logit

from trustnet.data.labels import FAKE
from trustnet.errors import InputError
from trustnet.features.base import MIN_FOR_A_HABIT
from trustnet.features.table import FeatureTable
from trustnet.heads.base import GENERAL_FAKE_SHARE, labelled_rows
from trustnet.heads.calibration import Bend
from trustnet.heads.fused.members import Members
from trustnet.heads.fused.stack import Stack
from trustnet.heads.fused.territory import Territory
from trustnet.heads.fused.trees import TreeModel
from trustnet.heads.kinds import KindModel
from trustnet.heads.reasons import typical_values

_TREES = (250, {"learning_rate": 0.05, "num_leaves": 6, "feature_fraction": 0.4, "min_sum_hessian_in_leaf": 3})
_WEIGHT_OF_A_CLASS = 500  # in each set, whatever its size, so that no set's share of fakes can be learnt
_COPIES_WITH_GAPS = 3
_ENOUGH_GAIN = 0.4  # counts alone, or times alone, are enough to judge by


def fit_portable(sets: Sequence[tuple[FeatureTable, pl.Series]]) -> Stack:
    """Trees over the numbers that mean the same everywhere, each held to its own direction."""
    labelled = [labelled_rows(table.without(table.blocks), labels) for table, labels in sets]
    table, classes = FeatureTable.concat([rows[0] for rows in labelled]), [rows[2] for rows in labelled]
    is_fake = np.concatenate(classes)
    weights = np.concatenate([_WEIGHT_OF_A_CLASS / np.bincount(own)[own.astype(int)] for own in classes])
    names = [name for name in table.known_numbers() if table.traits_of(name).portable]
    typical = typical_values(table.take(~is_fake))
    table = habits_only(table).without(table.numbers.keys() - names)
    rng = np.random.default_rng(0)
    copies = [table, *(_with_gaps(table, rng) for _ in range(_COPIES_WITH_GAPS))]
    trees = TreeModel.fit(
        FeatureTable.concat(copies),
        np.tile(is_fake, len(copies)),
        names,
        [_TREES],
        leaning=True,
        weights=np.tile(weights / len(copies), len(copies)),
        expects_gaps=True,
    )
    if trees is None:
        raise InputError("These sets have no signal that carries over to other platforms. Train on each alone.")
    return Stack(
        Members([trees], None, []),
        weights=np.array([1.0, 0.0, 0.0]),
        intercept=0.0,
        bend=Bend().shifted(logit(GENERAL_FAKE_SHARE)),
        reliance=np.array([1 / _ENOUGH_GAIN, 0.0, 0.0]),
        # A habit is bounded, and more of it than training saw points the same way. A count can be absurd.
        territory=Territory.fit(table, [name for name in names if table.traits[name].of_profile]),
        fakes_territory=None,
        kinds=KindModel.fit(FeatureTable(1), pl.Series([FAKE])),
        typical=typical,
    )


def habits_only(table: FeatureTable) -> FeatureTable:
    """What a few posts show is chance, and is left out."""
    few = table.matrix(["window_posts"])[:, 0] < MIN_FOR_A_HABIT
    of_posts = (name for name in table.numbers if not table.traits_of(name).of_profile)
    return replace(
        table, numbers=table.numbers | {name: np.where(few, np.nan, table.numbers[name]) for name in of_posts}
    )


def _with_gaps(table: FeatureTable, rng: np.random.Generator) -> FeatureTable:
    """As other platforms might give these accounts: without their profile or their posts, and without some columns."""
    lacks_part = {of_profile: rng.random(len(table)) < 0.35 for of_profile in (True, False)}
    numbers = {
        name: np.where(lacks_part[table.traits[name].of_profile] | (rng.random(len(table)) < 0.2), np.nan, values)
        for name, values in sorted(table.numbers.items())
    }
    return replace(table, numbers=numbers)
