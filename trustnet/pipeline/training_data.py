"""The datamodule of `trustnet fit`, which adds the output of feature groups to its batches."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.data.batches.pretrained import Tokenizer
from trustnet.data.batches.tensors import WindowTensors

if TYPE_CHECKING:
    from trustnet.data.windows import Windows
    from trustnet.features.base import FeatureGroup


class FeatureDataModule(WindowDataModule):
    """Batches of account windows, with named features.

    Args:
        feature_groups: Feature groups, as a method lists them. Their scalars are the batches' `profile`, less those
            that grow with the size of the input. What they compute for single posts gives `topics` and `signals`.
    """

    def __init__(self, feature_groups: dict[str, dict[str, Any] | None] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.feature_groups = feature_groups

    def prepare_shard(self, windows: "Windows", tokenizer: Tokenizer | None) -> WindowTensors:
        if not self.feature_groups:
            return super().prepare_shard(windows, tokenizer)
        from trustnet.features.account import account_tensors, with_post_columns
        from trustnet.pipeline.extraction import join_tables

        table = join_tables(windows, {name: group.compute(windows, "auto") for name, group in self._groups.items()})
        windows = with_post_columns(windows, self._groups.values(), "auto")
        columns = [name for name in table.scalars if not table.traits_of(name).grows_with_input]
        tensors = account_tensors(windows, table, columns, self.parts, tokenizer)
        of_posts = [name for name in columns if table.traits_of(name).source != "profile"]
        return replace(tensors, columns_of_posts=of_posts, feature_groups=list(self._groups))

    @cached_property
    def _groups(self) -> "dict[str, FeatureGroup]":
        from trustnet.pipeline.method import Method

        method = Method.named("trustnet", {"features": self.feature_groups})
        return {name: method.build_group(name) for name in method.features}
