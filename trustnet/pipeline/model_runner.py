"""A model with the settings of one run. It opens inputs, and computes their features for training or scoring."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import polars as pl

from trustnet.core.console import log
from trustnet.data.accounts import Accounts, Data, Labels, read_accounts
from trustnet.data.labels import normalise_labels, require_both_classes
from trustnet.data.layout import Layout
from trustnet.data.leakage import with_kept_columns
from trustnet.data.shards import Shards, open_shards
from trustnet.data.sources import read_labels
from trustnet.data.splits import is_held_out
from trustnet.pipeline.config import RunSettings
from trustnet.pipeline.extraction import Extraction, TrainingRows, columns_of
from trustnet.pipeline.model_folder import Model
from trustnet.pipeline.scoring import Audit, Scorer


@dataclass(frozen=True)
class ModelRunner:
    """The steps that the calls of a `Detector` share. `data`, `genuine` and `labels` are as `read_accounts` takes them.

    Attributes:
        model: The model, fitted or not.
        run: The layout of the input, and any Ray cluster.
        device: Where encoders run: `auto`, `cpu`, `cuda` or `cuda:N`.
    """

    model: Model
    run: RunSettings
    device: str

    @property
    def layout(self) -> Layout:
        """A layout that keeps the model's columns. Dropping one as a leak would change the scores."""
        return with_kept_columns(self.run.data, [] if self.model.training is None else self.model.training.columns)

    def shards(
        self, data: "Data | Shards", genuine: str | None = None, labels: Labels = False, for_training: bool = False
    ) -> AbstractContextManager[Shards]:
        """Open an input of any size. Only `for_training` may a column of the model be dropped as a leak."""
        sharding_options = {} if self.run.ray is None else self.run.ray.sharding()
        return open_shards(
            data,
            genuine,
            labels,
            self.run.data if for_training and labels is not False else self.layout,
            **sharding_options,
        )

    def extraction(self, names: Iterable[str], scalars_only: bool = False) -> Extraction:
        """Return the computation of the feature groups `names`. `scalars_only` skips those that give only vectors."""
        wanted = [name for name in names if self.model.group(name).gives_scalars or not scalars_only]
        groups = {name: self.model.group(name) for name in self.model.with_inputs(wanted)}
        stores = self.model.head.reads_stored_rows
        return Extraction(groups, self.model.method.window, self.device, self.run.ray, stores_sparse_rows=stores)

    def training_rows(self, data: Data, genuine: str | None, labels: Labels, need_labels: bool = True) -> TrainingRows:
        """Compute the features to train on, without a benchmark's validation and test accounts."""
        with self.shards(data, genuine, labels, for_training=True) as shards:
            if (held_out := is_held_out(shards.whole.users)).any():
                log.info(f"The data's own split keeps {held_out.sum():,} accounts out of training.")
            if need_labels:
                require_both_classes(shards.whole.users["label"].filter(~held_out))
            extraction = self.extraction(self.model.method.features)
            return extraction.training_rows(shards, self.model.head.max_unlabelled, ~held_out)

    @contextmanager
    def scorer(self, data: "Data | Shards") -> Iterator[Scorer]:
        """Open an input for scoring."""
        head, training = self.model.head, self.model.require_fitted()
        extraction = self.extraction(training.groups)
        extraction = replace(extraction, trained_scope=training.scope, read_graphs=head.with_neighbour_scores)
        with self.shards(data) as shards:
            training.check_columns(columns_of(shards.whole))
            yield Scorer(head, training, self.model.method.verdicts, extraction, shards)

    def audit(self, scorer: Scorer, sample: "Data | None", genuine: str | None) -> Audit | None:
        """Score an audit `sample`: labels for accounts of the input of `scorer`, or a labelled data set of its own."""
        if sample is None:
            return None
        if isinstance(sample, Accounts | Mapping) or (isinstance(sample, str | PathLike) and Path(sample).is_dir()):
            with self.scorer(accounts := read_accounts(sample, genuine, layout=self.layout)) as own:
                return replace(own.audit(accounts.users), is_of_input=False)
        labels = read_labels(sample, self.run.data)
        cells = labels.get_column("label", default=pl.Series(dtype=pl.String).clear(labels.height))
        return scorer.audit(labels.with_columns(label=normalise_labels(cells, genuine)))
