"""The table that holds features: a row for each account."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial, reduce
from operator import or_
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from trustnet.features.units import Unit

Source = Literal["profile", "times", "posts", "own posts"]  # a crawl can lack any of these as a whole


@dataclass(frozen=True)
class Traits:
    """What is known of a number before any label is seen."""

    unit: Unit = "number"
    leaning: int = 0  # 1 if more of it never makes an account look more genuine, -1 if never more fake
    portable: bool = False  # whether a value means the same on every platform
    source: Source | None = None
    grows_with_input: bool = False  # so that a value beyond training's says nothing of the account
    varies_with_depth: bool = False  # with how many of an account's posts the crawl took
    zero_may_be_unknown: bool = False  # since a crawl that did not collect it gives zero too


@dataclass(frozen=True)
class Block:
    """Many numbers that mean something only together: an embedding, or sparse counts of n-grams."""

    values: Any  # [accounts, width], a float32 array or a scipy CSR array; zero where not present
    present: NDArray[np.bool_]

    @property
    def is_dense(self) -> bool:
        return isinstance(self.values, np.ndarray)

    @classmethod
    def concat(cls, blocks: Sequence["Block"]) -> "Block":
        stack = np.vstack if blocks[0].is_dense else partial(sparse.vstack, format="csr")
        return cls(stack([block.values for block in blocks]), np.concatenate([block.present for block in blocks]))

    def absent(self, accounts: int) -> "Block":
        """A block as wide as this one, which none of `accounts` has."""
        make = np.zeros if self.is_dense else sparse.csr_array
        return Block(make((accounts, self.values.shape[1]), dtype=np.float32), np.zeros(accounts, bool))


@dataclass(frozen=True)
class FeatureTable:
    """One row for each account. `numbers` is NaN where a value is missing.

    Three mappings say more about some of the numbers: `evidence` quotes what was counted, `conduct` marks the accounts
    for which that is evidence of misconduct, and `withheld` those whose crawl cannot support the number.
    """

    accounts: int
    numbers: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    blocks: dict[str, Block] = field(default_factory=dict)
    sentences: dict[str, str] = field(default_factory=dict)
    ties: dict[str, pl.Series] = field(default_factory=dict)  # lists of keys; accounts that share one are tied
    traits: dict[str, Traits] = field(default_factory=dict)
    evidence: dict[str, pl.Series] = field(default_factory=dict)
    conduct: dict[str, pl.Series] = field(default_factory=dict)
    withheld: dict[str, pl.Series] = field(default_factory=dict)

    @classmethod
    def concat(cls, tables: Sequence["FeatureTable"]) -> "FeatureTable":
        """One under the other. What a table lacks is missing for its accounts."""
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
            numbers={name: np.concatenate([t.matrix([name])[:, 0] for t in tables]) for name in whole.numbers},
            blocks={
                name: Block.concat([t.blocks.get(name) or block.absent(len(t)) for t in tables])
                for name, block in whole.blocks.items()
            },
            ties={name: keys.fill_null([]) for name, keys in stacked("ties").items()},
            evidence=stacked("evidence"),
            conduct=stacked("conduct"),
            withheld=stacked("withheld"),
        )

    def __or__(self, other: "FeatureTable") -> "FeatureTable":
        return FeatureTable(self.accounts, *(getattr(self, f.name) | getattr(other, f.name) for f in fields(self)[1:]))

    def __len__(self) -> int:
        return self.accounts

    def take(self, rows: NDArray[Any]) -> "FeatureTable":
        rows = np.arange(self.accounts)[rows]

        def gathered(columns: dict[str, pl.Series]) -> dict[str, pl.Series]:
            return {name: column.gather(rows) for name, column in columns.items()}

        return FeatureTable(
            len(rows),
            {name: values[rows] for name, values in self.numbers.items()},
            {name: Block(block.values[rows], block.present[rows]) for name, block in self.blocks.items()},
            self.sentences,
            gathered(self.ties),
            self.traits,
            *map(gathered, (self.evidence, self.conduct, self.withheld)),
        )

    def without(self, names: Collection[str]) -> "FeatureTable":
        numbers = {name: values for name, values in self.numbers.items() if name not in names}
        blocks = {name: block for name, block in self.blocks.items() if name not in names}
        return replace(self, numbers=numbers, blocks=blocks)

    def withholding(self, names: Collection[str], rows: NDArray[np.bool_]) -> "FeatureTable":
        """Those numbers and blocks become missing for those accounts, in a way that says nothing about them."""
        if not rows.any():
            return self
        numbers = {name: np.where(rows, np.nan, own) for name, own in self.numbers.items() if name in names}
        blocks = {name: replace(own, present=own.present & ~rows) for name, own in self.blocks.items() if name in names}
        withheld = {name: pl.Series(rows | self.is_withheld([name])[:, 0]) for name in numbers}
        return replace(
            self, numbers=self.numbers | numbers, blocks=self.blocks | blocks, withheld=self.withheld | withheld
        )

    def is_withheld(self, names: Sequence[str]) -> NDArray[np.bool_]:
        """A column for each name."""
        return self._flags(self.withheld, names)

    def shows_conduct(self, names: Sequence[str]) -> NDArray[np.bool_]:
        """A column for each name. A missing number shows nothing."""
        return self._flags(self.conduct, names) & ~np.isnan(self.matrix(names))

    def _flags(self, columns: dict[str, pl.Series], names: Sequence[str]) -> NDArray[np.bool_]:
        flags = np.zeros((len(self), len(names)), bool)
        for index, name in enumerate(names):
            if name in columns:
                flags[:, index] = columns[name].fill_null(False).to_numpy()
        return flags

    def matrix(self, names: Sequence[str]) -> NDArray[np.float64]:
        """A name that this table lacks gives a column of NaN."""
        matrix = np.full((len(self), len(names)), np.nan, order="F")
        for index, name in enumerate(names):
            matrix[:, index] = self.numbers.get(name, np.nan)
        return matrix

    def traits_of(self, name: str) -> Traits:
        return self.traits.get(name, Traits())

    def units(self, names: Sequence[str]) -> list[Unit]:
        return [self.traits_of(name).unit for name in names]

    def known_numbers(self) -> list[str]:
        """The numbers that at least one account has, in an order that no input file can change."""
        return sorted(name for name, values in self.numbers.items() if not np.isnan(values).all())
