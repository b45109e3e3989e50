"""Grading of a trained model, on the labelled accounts that it was not trained on."""

from typing import Any

import polars as pl

from trustnet.core.console import log
from trustnet.data.accounts import Accounts
from trustnet.data.labels import GENUINE
from trustnet.detector import Detector
from trustnet.evaluation.folds import require_gradable, tested_part
from trustnet.evaluation.metrics import majority_metrics, prediction_metrics
from trustnet.evaluation.predictions import prediction_rows
from trustnet.pipeline.verdicts import Verdicts


def grade_model(
    detector: Detector, accounts: Accounts, thresholds: Verdicts, split: str | None
) -> tuple[dict[str, Any], pl.DataFrame]:
    """Return the metrics of a trained model, and its predictions.

    Args:
        detector: The model.
        accounts: The input. Signals between accounts see all of it.
        thresholds: The thresholds for verdicts, with the share of fakes to grade at.
        split: The part of a benchmark's split to grade on. By default its test part.
    """
    users, training = accounts.users, detector.training
    if training.sets == 1 and ("users.screen_name" in training.columns) != ("screen_name" in users):
        log.warning(
            "A model knows its training accounts by id and screen name, and only one of the two sets has screen_name. "
            "If they share accounts, those are graded too, and the figures are too good."
        )
    part, labelled = tested_part(users, split) or (None, users["label"].is_not_null().to_numpy())
    wanted = labelled & ~training.has_seen(users)
    left_out = int(labelled.sum() - wanted.sum())
    description = f"the data's {part} split, " * bool(part) + f"without {left_out:,} that trained the model"
    require_gradable(users["label"].filter(wanted), f"in {description}" if part else description)
    prediction = thresholds.at_fake_share(detector.predict(accounts, wanted), training.fake_share)
    truth = users["label"].filter(wanted).to_numpy().astype(str)
    result = {"accounts": len(truth), "left_out": left_out, "split": description, "fake_share": thresholds.fake_share}
    result |= {"methods": {detector.method.name: prediction_metrics(truth, prediction, thresholds)}, "skipped": {}}
    result["baselines"] = {"majority class": majority_metrics(truth != GENUINE, thresholds.fake_share)}
    return result, prediction_rows(users.filter(wanted), prediction, thresholds)
