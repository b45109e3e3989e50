"""Model folders: `trustnet.json`, `features/`, `head/` and a card. Nothing in one is a pickle."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
import xxhash
import yaml
from safetensors import SafetensorError
from safetensors.numpy import load, save

from trustnet.core.atomic import new_folder, restore
from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.core.settings import validated
from trustnet.features.base import FeatureGroup
from trustnet.features.comparability import CrawlScope
from trustnet.heads.base import GENERAL_FAKE_SHARE, Head
from trustnet.heads.state import STATE_FILE, Json, load_state, save_state
from trustnet.pipeline.drift import SignalDistributions
from trustnet.pipeline.extraction import TrainingRows, fingerprints
from trustnet.pipeline.false_alarms import HeldOutScores
from trustnet.pipeline.method import Method
from trustnet.pipeline.migration import from_format_1
from trustnet.pipeline.model_names import model_folder
from trustnet.pipeline.plugins import with_settings
from trustnet.pipeline.prevalence import label_share

FORMAT_VERSION = 2
MANIFEST = "trustnet.json"  # a name that no other tool uses, since it marks a folder as ours to replace
_SEEN = "head/seen.safetensors"
_SUMMARIES = {"held_out": HeldOutScores, "distributions": SignalDistributions}  # each in its own folder in `head/`


@dataclass(frozen=True)
class TrainingInfo:
    """What a model was trained on, as counts, column names, hashes and distributions only.

    Attributes:
        accounts: How many accounts.
        posts: How many posts.
        labels: How many accounts had each label.
        columns: The input columns, such as `users.followers`.
        groups: The feature groups that gave any value. Scoring runs no others.
        sets: How many data sets. A general model has several.
        finetuned: Whether it was fine-tuned from another model.
        fake_share: The share of fakes that its probabilities assume.
        depth: How many posts its crawl took from an account, if known.
        seen: The fingerprints of the labelled accounts, those of a base model included.
        held_out: The out-of-fold scores of the labelled accounts, if they can stand for one platform's accounts.
        distributions: Those of the signals, if it was trained on one platform.
    """

    accounts: int
    posts: int
    labels: dict[str, int]
    columns: list[str]
    groups: list[str]
    sets: int
    finetuned: bool
    fake_share: float
    depth: float | None
    seen: np.ndarray
    held_out: HeldOutScores | None = None
    distributions: SignalDistributions | None = None

    @classmethod
    def of(cls, sets: Sequence[TrainingRows], base: "TrainingInfo | None" = None) -> Self:
        """Summarise the training `sets`. `base` describes the model that was fine-tuned, if any."""
        labels, earlier = pl.concat(rows.labels for rows in sets), [base] if base else []
        groups = [*(rows.groups for rows in sets), *(each.groups for each in earlier)]
        seen = [*(rows.fingerprints[rows.labels.is_not_null()] for rows in sets), *(each.seen for each in earlier)]
        return cls(
            sum(len(rows.ids) for rows in sets),
            sum(rows.posts for rows in sets),
            dict(sorted(labels.drop_nulls().value_counts().rows())),
            list(dict.fromkeys(column for rows in sets for column in rows.columns)),
            list(dict.fromkeys(name for names in groups for name in names)),
            len(sets),
            base is not None,
            GENERAL_FAKE_SHARE if len(sets) > 1 else label_share(labels),
            None if len(sets) > 1 else sets[0].depth,
            np.unique(np.concatenate(seen)),
        )

    @property
    def scope(self) -> CrawlScope | None:
        """The scope of the training crawl. None for a general model, whose features hold in any crawl."""
        return CrawlScope(self.depth, frozenset(self.columns)) if self.sets == 1 else None

    def has_seen(self, users: pl.DataFrame) -> np.ndarray:
        """Return whether the model was trained on the label of each of `users`."""
        return np.isin(fingerprints(users), self.seen)

    def check_columns(self, given: list[str]) -> None:
        """Warn if the `given` columns lack some of training's, and refuse if they lack all.

        A general model is exempt, since any one platform has only some of its columns.
        """
        lacking = [column for column in self.columns if column not in given]
        if lacking == self.columns and self.sets == 1:
            raise InputError(f"The data has none of the columns that the model needs: {', '.join(lacking)}.")
        if lacking and self.sets == 1:
            log.warning("The model was trained with columns that this data lacks: %s.", ", ".join(lacking))


@dataclass(frozen=True)
class Model:
    """Everything that a model folder holds.

    Attributes:
        method: The method's definition.
        groups: The feature groups built so far. They are built on demand, since that can import PyTorch.
        head: The head.
        training: What it was trained on. None before fitting.
    """

    method: Method
    groups: dict[str, FeatureGroup]
    head: Head
    training: TrainingInfo | None = None

    def require_fitted(self) -> TrainingInfo:
        """Return what it was trained on, and refuse if it is not trained."""
        if self.training is None:
            raise InputError("This detector is not trained. Call fit, or load a saved one.")
        return self.training

    def group(self, name: str) -> FeatureGroup:
        """Return the feature group `name`, and build it on first use."""
        if name not in self.groups:
            self.groups[name] = self.method.build_group(name)
        return self.groups[name]

    def with_inputs(self, names: Sequence[str]) -> list[str]:
        """Return the feature groups `names`, after those whose output they read."""
        inputs = [each for name in names for each in self.group(name).inputs]
        if lacking := [name for name in inputs if name not in self.method.features]:
            raise InputError(f"The network reads the feature groups {', '.join(lacking)}. Add them under features.")
        return list(dict.fromkeys([*inputs, *names]))

    def with_default_features(self) -> "Model":
        """Return the model to fine-tune: a general one gains the default method's platform-specific features."""
        if self.training is None or self.training.sets == 1:
            return self
        default = Method.named("trustnet")
        changes = {"name": default.name, "features": default.features | self.method.features}
        return replace(self, method=self.method.model_copy(update=changes))


def save_model(model: Model, training: TrainingInfo, folder: Path) -> None:
    """Write a model folder atomically.

    Args:
        model: The fitted model.
        training: What it was trained on.
        folder: A new or empty folder, or an earlier model's.
    """
    with new_folder(folder, MANIFEST) as draft:
        (draft / "features").mkdir()
        (draft / "head").mkdir()
        model.head.save(draft / "head")
        # Defaults are written out, since a later release may change them.
        method = model.method.model_dump() | {
            "features": {
                name: with_settings(own, model.group(name).save(draft / "features")) if name in training.groups else own
                for name, own in model.method.features.items()
            },
            "head": {name: with_settings(own, model.head.model_dump()) for name, own in model.method.head.items()},
        }
        facts = {entry.name: getattr(training, entry.name) for entry in fields(training)}
        (draft / _SEEN).write_bytes(save({"seen": facts.pop("seen")}))
        for name in _SUMMARIES:
            if (summary := facts.pop(name)) is not None:
                (draft / "head" / name).mkdir()
                save_state(summary, draft / "head" / name)
        files = sorted(path for path in draft.rglob("*") if path.is_file())
        manifest = {
            "format_version": FORMAT_VERSION,
            "trustnet_version": version("trustnet"),
            "method": method,
            "training": facts,
            "checksums": {path.relative_to(draft).as_posix(): _checksum(path) for path in files},
        }
        (draft / MANIFEST).write_text(json.dumps(manifest | {"checksum": _own_checksum(manifest)}, indent=2) + "\n")
        (draft / "README.md").write_text(_card(method, training), encoding="utf-8")


def load_model(folder: Path) -> Model:
    """Load the model in `folder`, after verifying its checksums and migrating an older format.

    `folder` may also be a name that `model_folder` knows.
    """
    restore(folder := model_folder(folder, [MANIFEST, "head/*", "features/*"]))
    if not folder.exists():
        raise InputError(f"{folder} does not exist. Give a model folder, or hf://OWNER/NAME for a model on the Hub.")
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is not a model folder: it has no {MANIFEST}. Make one with `trustnet train`.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer trustnet. Upgrade trustnet to use it.")
        files = {path.relative_to(folder).as_posix(): path for path in folder.glob("*/**/*") if path.is_file()}
        for name, checksum in manifest["checksums"].items():
            if name not in files or _checksum(files[name]) != checksum:
                raise ValueError(f"{name} is missing or has changed")
        state = json.loads((folder / "head" / STATE_FILE).read_bytes())
        if manifest["format_version"] == 1:
            manifest, state = from_format_1(manifest, state)
        elif manifest.pop("checksum") != _own_checksum(manifest):
            raise ValueError(f"{MANIFEST} has changed")
        method = validated(Method, manifest["method"], f"The model {folder}")
        summaries: Json = {
            name: load_state(kind, folder / "head" / name, json.loads(files[path].read_bytes()))
            for name, kind in _SUMMARIES.items()
            if (path := f"head/{name}/{STATE_FILE}") in manifest["checksums"]
        }
        training = TrainingInfo(**manifest["training"], seen=load((folder / _SEEN).read_bytes())["seen"], **summaries)
        model = Model(method, {}, method.build_head(), training)
        for name in training.groups:
            model.group(name).load(folder / "features")
        model.head.load(folder / "head", state)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError, SafetensorError) as error:
        raise InputError(f"The model {folder} is damaged ({error}). Copy it again, or train again.") from error
    return model


def _checksum(path: Path) -> str:
    return xxhash.xxh3_64_hexdigest(path.read_bytes())


def _own_checksum(manifest: Json) -> str:
    """Hash the manifest's values and not its bytes, so that other line endings or indents do no harm."""
    return xxhash.xxh3_64_hexdigest(json.dumps(manifest, sort_keys=True).encode())


def _card(method: dict[str, object], training: TrainingInfo) -> str:
    labels = ", ".join(f"{count:,} {label}" for label, count in training.labels.items()) or "none"
    origin = f", in {training.sets} sets" * (training.sets > 1)
    origin += ". It was fine-tuned from a model that it contains, and whose terms it shares" * training.finetuned
    return f"""\
# trustnet model

Use it with `trustnet score DATA --model THIS_FOLDER --out scores.csv`.

## Training data

{training.accounts:,} accounts and {training.posts:,} posts{origin}.

```
labels: {labels.replace("`", "'")}
columns: {", ".join(training.columns)}
```

## Limits

Its probabilities hold for accounts like those, with the same share of fakes. On another platform it can be worse
than chance. `trustnet evaluate` measures the method on your data. A score is a reason to look at an account, not
proof. The folder is derived from the training accounts: share it only as their terms allow.

## Method

```yaml
{yaml.safe_dump(method, sort_keys=False)}```
"""
