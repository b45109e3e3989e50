"""Model folders: `trustnet.json`, `features/`, `head/` and a card. Nothing in one is a pickle."""

import json
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

import xxhash
import yaml

from trustnet.atomic import new_folder
from trustnet.errors import InputError
from trustnet.features.base import FeatureGroup
from trustnet.heads.base import Head
from trustnet.method import Method, validated

FORMAT_VERSION = 1
MANIFEST = "trustnet.json"  # a name that no other tool uses, since it marks a folder as ours to replace


@dataclass(frozen=True)
class Training:
    """What a model was trained on, in counts and column names only."""

    accounts: int
    posts: int
    labels: dict[str, int]
    columns: list[str]
    groups: list[str]  # the feature groups that gave this data anything; scoring runs no others


@dataclass(frozen=True)
class Model:
    method: Method
    groups: dict[str, FeatureGroup]
    head: Head
    training: Training | None = None


def save_model(model: Model, training: Training, folder: Path) -> None:
    with new_folder(folder, MANIFEST) as draft:
        (draft / "features").mkdir()
        (draft / "head").mkdir()
        model.head.save(draft / "head")
        # Defaults are written out, since a later release may change them.
        method = model.method.model_dump() | {
            "features": {
                name: group.save(draft / "features") if name in training.groups else group.model_dump()
                for name, group in model.groups.items()
            },
            "head": dict.fromkeys(model.method.head, model.head.model_dump()),
        }
        files = sorted(path for path in draft.rglob("*") if path.is_file())
        manifest = {
            "format_version": FORMAT_VERSION,
            "trustnet_version": version("trustnet"),
            "method": method,
            "training": asdict(training),
            "checksums": {path.relative_to(draft).as_posix(): _checksum(path) for path in files},
        }
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
        (draft / "README.md").write_text(_card(method, training), encoding="utf-8")


def load_model(folder: Path) -> Model:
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
        method = validated(Method, manifest["method"], f"The model {folder}")
        training = Training(**manifest["training"])
        model = Model(method, method.build_features(), method.build_head(), training)
        for name in training.groups:
            model.groups[name].load(folder / "features")
        model.head.load(folder / "head")
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"The model {folder} is damaged ({error}). Copy it again, or train again.") from error
    return model


def _checksum(path: Path) -> str:
    return xxhash.xxh3_64_hexdigest(path.read_bytes())


def _card(method: dict[str, object], training: Training) -> str:
    labels = ", ".join(f"{count:,} {label}" for label, count in training.labels.items()) or "none"
    return f"""\
# trustnet model

Use it with `trustnet score DATA --model THIS_FOLDER --out scores.csv`.

## Training data

{training.accounts:,} accounts and {training.posts:,} posts.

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
