"""The rows of `scores.csv`."""

import polars as pl

from trustnet.data.labels import FAKE
from trustnet.features.table import FeatureTable
from trustnet.heads.base import Head
from trustnet.pipeline.verdicts import Verdicts


def score_rows(
    head: Head, thresholds: Verdicts, trained_share: float, users: pl.DataFrame, table: FeatureTable
) -> pl.DataFrame:
    """Return each account's `user_id`, `fake_probability`, `verdict`, `kind` and `reasons`.

    Args:
        head: The fitted head.
        thresholds: The thresholds for verdicts.
        trained_share: The share of fakes that the head's probabilities assume.
        users: The accounts.
        table: The features of the accounts.
    """
    prediction = thresholds.at_fake_share(head.predict(table), trained_share)
    verdict = pl.Series(thresholds.of(prediction))
    reasons = head.explain(table, prediction.fake_probability >= thresholds.genuine_below)
    caveat = (
        pl.when(pl.Series(thresholds.lacks_evidence(prediction)))
        .then(pl.lit("too little is known about this account"))
        .when(pl.lit(prediction.is_outlier))
        .then(pl.lit("it is unlike the accounts that the model was trained on"))
        .when(pl.Series((prediction.fake_probability >= thresholds.fake_from) & prediction.lacks_conduct))
        .then(pl.lit("nothing that it did is evidence enough"))
    )
    return users.select(
        "user_id",
        fake_probability=prediction.fake_probability,
        verdict=verdict,
        kind=pl.when(verdict == FAKE).then(prediction.kind),
        reasons=pl.concat_str(caveat, reasons.replace("", None), separator="; ", ignore_nulls=True).replace(
            "", "no signal stands out"
        ),
    )
