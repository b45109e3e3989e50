"""The table that holds features: a row for each account."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial, reduce
from operator import or_
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from trustnet.features.graph import FollowGraph
from trustnet.features.stored_rows import StoredRows
from trustnet.features.units import Unit

Source = Literal["profile", "times", "posts", "own posts"]  # a crawl can lack any of these as a whole
EMBEDDING, TIMELINE = "account_embedding", "timeline"  # the vectors of the account network
FOLLOWS, _GROUP = "follows", "group"


@dataclass(frozen=True)
class Traits:
    """The metadata of a feature, which is known before any label is seen.

    Attributes:
        unit: How its values are written in reasons.
        monotone_direction: 1 if a higher value never looks more genuine, -1 if it never looks more fake, or else 0.
        portable: Whether a value means the same on every platform.
        source: The part of a crawl that it is computed from.
        grows_with_input: Whether it grows with the size of the input, so that an extreme value is no outlier.
        varies_with_depth: Whether it depends on how many of an account's posts the crawl took.
        zero_may_be_unknown: Whether a crawl that did not collect it also gives zero.
        reads_all_columns: Whether it changes its meaning when the posts lack any one of their columns.
    """

    unit: Unit = "number"
    monotone_direction: int = 0
    portable: bool = False
    source: Source | None = None
    grows_with_input: bool = False
    varies_with_depth: bool = False
    zero_may_be_unknown: bool = False
    reads_all_columns: bool = False


@dataclass(frozen=True)
class VectorFeature:
    """A vector for each account: an embedding, or sparse counts of n-grams.

    Attributes:
        values: A float32 array or a scipy CSR array of accounts x width. Zero where not present. For a head that
            `reads_stored_rows`, a large training set has `StoredRows` in place of the CSR array.
        present: Whether each account has the feature.
    """

    values: Any
    present: NDArray[np.bool_]

    @property
    def is_dense(self) -> bool:
        """Whether the values are a dense array."""
        return isinstance(self.values, np.ndarray)

    @cached_property
    def scores(self) -> dict[object, np.ndarray]:
        """What each model has made of the values, so that a prediction and its reasons share the work."""
        return {}

    @classmethod
    def concat(cls, vectors: Sequence["VectorFeature"]) -> "VectorFeature":
        """Stack the rows of `vectors`."""
        stack: Any = np.vstack if vectors[0].is_dense else partial(sparse.vstack, format="csr")
        stack = StoredRows.concat if isinstance(vectors[0].values, StoredRows) else stack
        return cls(stack([vector.values for vector in vectors]), np.concatenate([vector.present for vector in vectors]))

    def absent(self, accounts: int) -> "VectorFeature":
        """Return a feature of this width that is missing for all of `accounts` rows."""
        if isinstance(self.values, StoredRows):
            return VectorFeature(self.values.empty(accounts), np.zeros(accounts, bool))
        make = np.zeros if self.is_dense else sparse.csr_array
        return VectorFeature(make((accounts, self.values.shape[1]), dtype=np.float32), np.zeros(accounts, bool))


@dataclass(frozen=True)
class FeatureTable:
    """The features of a set of accounts, by name, with one row for each account.

    Attributes:
        accounts: The number of rows.
        scalars: The scalar features, with NaN for missing values.
        vectors: The vector features.
        descriptions: What reasons call each feature.
        edge_keys: Lists of keys. A graph head joins the accounts that share a key.
        traits: The metadata of each feature.
        quotes: For some scalars, a sentence for each account that quotes what was counted.
        conduct: For some scalars, whether each account's value is evidence of misconduct.
        withheld: For some scalars, whether each account's crawl cannot support them.
        counted: For some scalars, the numbers of the posts that each account's value counts, if posts are numbered.
        graphs: The accounts' place in the graphs of their input, from which a head can score their neighbours.
        annotations: What is known of each account but is never a feature, such as its group.
        sequences: For some vectors, each account's list of posts, with the `text` and the `state` of each.
    """

    accounts: int
    scalars: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    vectors: dict[str, VectorFeature] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    edge_keys: dict[str, pl.Series] = field(default_factory=dict)
    traits: dict[str, Traits] = field(default_factory=dict)
    quotes: dict[str, pl.Series] = field(default_factory=dict)
    conduct: dict[str, pl.Series] = field(default_factory=dict)
    withheld: dict[str, pl.Series] = field(default_factory=dict)
    counted: dict[str, pl.Series] = field(default_factory=dict)
    graphs: dict[str, FollowGraph] = field(default_factory=dict, kw_only=True)
    annotations: dict[str, pl.Series] = field(default_factory=dict, kw_only=True)
    sequences: dict[str, pl.Series] = field(default_factory=dict, kw_only=True)

    @classmethod
    def concat(cls, tables: Sequence["FeatureTable"]) -> "FeatureTable":
        """Stack the rows of `tables`. A feature that a table lacks is missing for its accounts.

        Tables with graphs must be parts of one input.
        """
        if len(tables) == 1:
            return tables[0]
        whole = reduce(or_, tables)

        def stacked(part: str) -> dict[str, pl.Series]:
            return {
                name: pl.concat(getattr(t, part).get(name, column.clear(len(t))) for t in tables)
                for name, column in getattr(whole, part).items()
            }

        return replace(
            whole,
            accounts=sum(map(len, tables)),
            graphs={
                name: graph.at(np.concatenate([t.graphs[name].nodes for t in tables]))
                for name, graph in whole.graphs.items()
            },
            annotations=stacked("annotations"),
            sequences=stacked("sequences"),
            scalars={name: np.concatenate([t.matrix([name])[:, 0] for t in tables]) for name in whole.scalars},
            vectors={
                name: VectorFeature.concat([t.vectors.get(name) or vector.absent(len(t)) for t in tables])
                for name, vector in whole.vectors.items()
            },
            edge_keys={name: keys.fill_null([]) for name, keys in stacked("edge_keys").items()},
            quotes=stacked("quotes"),
            conduct=stacked("conduct"),
            withheld=stacked("withheld"),
            counted=stacked("counted"),
        )

    def __or__(self, other: "FeatureTable") -> "FeatureTable":
        return replace(self, **{f.name: getattr(self, f.name) | getattr(other, f.name) for f in fields(self)[1:]})

    def __len__(self) -> int:
        return self.accounts

    def take(self, rows: NDArray[Any]) -> "FeatureTable":
        """Return the accounts at `rows`, which are indices or a mask."""
        rows = np.arange(self.accounts)[rows]

        def gathered(columns: dict[str, pl.Series]) -> dict[str, pl.Series]:
            return {name: column.gather(rows) for name, column in columns.items()}

        return FeatureTable(
            len(rows),
            {name: values[rows] for name, values in self.scalars.items()},
            {name: VectorFeature(vector.values[rows], vector.present[rows]) for name, vector in self.vectors.items()},
            self.descriptions,
            gathered(self.edge_keys),
            self.traits,
            *map(gathered, (self.quotes, self.conduct, self.withheld, self.counted)),
            graphs={name: graph.at(graph.nodes[rows]) for name, graph in self.graphs.items()},
            annotations=gathered(self.annotations),
            sequences=gathered(self.sequences),
        )

    @property
    def groups(self) -> pl.Series | None:
        """Each account's group, if the input gives any. Folds keep a group whole."""
        return self.annotations.get(_GROUP)

    def with_groups(self, groups: pl.Series | None) -> "FeatureTable":
        """Return the table with each account's group set to that in `groups`."""
        if groups is None or not groups.count():
            return self
        return replace(self, annotations=self.annotations | {_GROUP: groups})

    def without(self, names: Collection[str]) -> "FeatureTable":
        """Return the table without the features `names`."""
        scalars = {name: values for name, values in self.scalars.items() if name not in names}
        vectors = {name: vector for name, vector in self.vectors.items() if name not in names}
        return replace(self, scalars=scalars, vectors=vectors)

    def with_withheld(self, names: Collection[str], rows: NDArray[np.bool_]) -> "FeatureTable":
        """Withhold the features `names` from the accounts in the mask `rows`.

        Their values become missing, and heads take that as no information about the account.
        """
        if not rows.any():
            return self
        scalars = {name: np.where(rows, np.nan, own) for name, own in self.scalars.items() if name in names}
        vectors = {
            name: replace(own, present=own.present & ~rows) for name, own in self.vectors.items() if name in names
        }
        withheld = {name: pl.Series(rows | self.is_withheld([name])[:, 0]) for name in scalars}
        return replace(
            self, scalars=self.scalars | scalars, vectors=self.vectors | vectors, withheld=self.withheld | withheld
        )

    def is_withheld(self, names: Sequence[str]) -> NDArray[np.bool_]:
        """Return whether each account has each of `names` withheld, as accounts x names."""
        return self._flags(self.withheld, names)

    def shows_conduct(self, names: Sequence[str]) -> NDArray[np.bool_]:
        """Return whether each of `names` is evidence of misconduct, as accounts x names. A missing value never is."""
        return self._flags(self.conduct, names) & ~np.isnan(self.matrix(names))

    def _flags(self, columns: dict[str, pl.Series], names: Sequence[str]) -> NDArray[np.bool_]:
        flags = np.zeros((len(self), len(names)), bool)
        for index, name in enumerate(names):
            if (column := columns.get(name)) is not None:
                flags[:, index] = (column.fill_null(False) if column.has_nulls() else column).to_numpy()
        return flags

    def matrix(self, names: Sequence[str]) -> NDArray[np.float64]:
        """Return the scalars `names` as accounts x names. A name that the table lacks gives a column of NaN."""
        matrix = np.full((len(self), len(names)), np.nan, order="F")
        for index, name in enumerate(names):
            matrix[:, index] = self.scalars.get(name, np.nan)
        return matrix

    def has(self, vector: str) -> NDArray[np.bool_]:
        """Return whether each account has the vector feature named `vector`."""
        return self.vectors[vector].present if vector in self.vectors else np.zeros(len(self), bool)

    def traits_of(self, name: str) -> Traits:
        """Return the traits of the feature `name`, or the defaults."""
        return self.traits.get(name, Traits())

    def units(self, names: Sequence[str]) -> list[Unit]:
        """Return the unit of each of `names`."""
        return [self.traits_of(name).unit for name in names]

    def known_scalars(self) -> list[str]:
        """Return the sorted names of the scalars that at least one account has."""
        return sorted(name for name, values in self.scalars.items() if not np.isnan(values).all())
