"""`evaluate`: cross-validate methods, or grade a trained model."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.data.accounts import Data, Labels, read_accounts
from trustnet.data.io.writing import check_output, write_table
from trustnet.data.splits import TEST, VALIDATION
from trustnet.detector import Detector
from trustnet.evaluation.cross_validation import CrossValidation
from trustnet.evaluation.folds import GROUP, SPLITS, TIME, Folds, users_for_split
from trustnet.evaluation.saved_model import grade_model
from trustnet.features.table import FeatureTable
from trustnet.pipeline.config import Config, RunSettings, method_keys
from trustnet.pipeline.extraction import canonical_order
from trustnet.pipeline.method import Method


def evaluate(
    data: Data,
    method: str | Sequence[str] = "trustnet",
    config: Config | None = None,
    *,
    model: Detector | str | PathLike[str] | None = None,
    folds: int | None = None,
    split: str | None = None,
    repeats: int = 1,
    seed: int | None = None,
    fake_share: float | None = None,
    predictions: str | PathLike[str] | None = None,
    baselines: bool = False,
    curves: bool = False,
    ablations: bool = False,
    genuine: str | None = None,
    labels: Labels = True,
    device: str = "auto",
) -> dict[str, Any]:
    """Cross-validate methods, and return the metrics of their pooled out-of-fold predictions. Or grade a model.

    The first method's metrics are also at the top level of the result.

    Args:
        data: The input, in any form that `read_accounts` takes.
        method: The name of a method, or several, as a list or joined by commas.
        config: A YAML file or a mapping that changes the method or the run.
        model: A trained detector, or what `load` takes. It is graded on the accounts that it was not trained on.
        folds: How many folds to make. By default the data's `fold` column, or else five.
        split: `group` or `time`; or the part of a benchmark's split to test on, `validation` or `test`.
        repeats: How many times to cross-validate, each with the next seed.
        seed: The seed of the folds and of training. By default the head's, which is 0.
        fake_share: The share of fakes at which to give the figures.
        predictions: A table to write each tested account's prediction to.
        baselines: Whether to add the classifiers that the papers compare with.
        curves: Whether to add learning curves, by the share of labels and of accounts.
        ablations: Whether to evaluate again without each deep module.
        genuine: The label of genuine accounts, where its spelling is not a usual one.
        labels: A file or frame of labels, which overrides the data's own.
        device: Where encoders run: `auto`, `cpu`, `cuda` or `cuda:N`.
    """
    if split is not None and split not in SPLITS:
        raise InputError(f"There is no split {split!r}. Choose from: {', '.join(SPLITS)}.")
    if repeats < 1:
        raise InputError("repeats must be at least 1.")
    if predictions is not None:
        check_output(Path(predictions), _path_of(data), _path_of(labels), option="--predictions")
    if model is not None:
        training = {"method": method != "trustnet", "folds": folds is not None, "repeats": repeats > 1}
        training |= {f"split {split}": split in (GROUP, TIME), "seed": seed is not None}
        training |= {"baselines": baselines, "curves": curves, "ablations": ablations}
        if given := [f"--{name}" for name, is_given in training.items() if is_given]:
            raise InputError(f"--model grades a model as it is, and trains nothing. Leave out {', '.join(given)}.")
        detector = model if isinstance(model, Detector) else Detector.load(model, device, config)
        thresholds = detector.method.verdicts.with_overrides(fake_share, None)
        result, rows = grade_model(detector, detector.read(data, genuine, labels), thresholds, split)
    else:
        methods = _methods(method, config, fake_share)
        seed = methods[0].build_head().unfitted(seed).seed
        accounts = read_accounts(data, genuine, labels, layout=RunSettings.of(config).data)
        if "fold" in accounts.users and split not in (VALIDATION, TEST) and (folds or split):
            log.info("These folds ignore the data's own, so the figures do not compare with any on those.")
        accounts = replace(accounts, users=users_for_split(accounts, split))
        order = canonical_order(accounts.users)
        users = accounts.users[order]

        def features(method: Method) -> FeatureTable:
            return Detector(method, config, device).feature_table(accounts).take(order)

        splits = {each: Folds.of(users, folds, split, each) for each in range(seed, seed + repeats)}
        result, rows = CrossValidation(users, features, splits, baselines, curves, ablations).run(methods)
    if predictions is not None:
        write_table(rows, Path(predictions))
    first = next(iter(result["methods"]))
    return {"method": first} | result["methods"][first] | result


def _path_of(source: object) -> Path | None:
    return Path(source) if isinstance(source, str | PathLike) else None


def _methods(method: str | Sequence[str], config: Config | None, fake_share: float | None) -> list[Method]:
    names = [name.strip() for name in method.split(",")] if isinstance(method, str) else list(method)
    if len(names) > 1 and method_keys(config):
        raise InputError("A config changes one method. Evaluate that method alone.")
    methods = [Method.named(name, config) for name in names]
    return [each.model_copy(update={"verdicts": each.verdicts.with_overrides(fake_share, None)}) for each in methods]
