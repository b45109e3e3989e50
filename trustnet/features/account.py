"""The account network's embedding of each account."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from trustnet.data.batches.batch import Part
from trustnet.data.batches.prepare import prepare_windows
from trustnet.data.batches.pretrained import Tokenizer
from trustnet.data.batches.tensors import WindowTensors
from trustnet.data.windows import Windows
from trustnet.features.base import FeatureGroup
from trustnet.features.table import FeatureTable, Traits


def with_post_columns(windows: Windows, groups: Iterable[FeatureGroup], device: str) -> Windows:
    """Return `windows` with the columns that `groups` compute for single posts, on `device`."""
    for group in groups:
        windows = replace(windows, posts=group.per_post(windows, device))
    return windows


def account_tensors(
    windows: Windows, table: FeatureTable, columns: list[str], parts: Sequence[Part], tokenizer: Tokenizer | None
) -> WindowTensors:
    return prepare_windows(windows, parts, tokenizer, pl.DataFrame(table.matrix(columns), columns, orient="row"))


def describes_account(traits: Traits) -> bool:
    """Return whether a feature with `traits` keeps its value when the crawl is deeper or wider."""
    return not (traits.varies_with_depth or traits.grows_with_input)
