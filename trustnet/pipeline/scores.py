"""The rows of `scores.csv`."""

import polars as pl

from trustnet.data.labels import FAKE
from trustnet.features.table import FeatureTable
from trustnet.heads.base import Head, Prediction
from trustnet.pipeline.verdicts import Verdicts


def score_rows(
    head: Head, thresholds: Verdicts, prediction: Prediction, users: pl.DataFrame, table: FeatureTable
) -> pl.DataFrame:
    """Return each account's `user_id`, `fake_probability`, `verdict`, `kind`, `reasons` and any `screen_name`.

    Args:
        head: The fitted head.
        thresholds: The thresholds for verdicts.
        prediction: The head's prediction, at the expected share of fakes.
        users: The accounts.
        table: The features of the accounts.
    """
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
        **({"screen_name": pl.col("screen_name").replace("", None)} if "screen_name" in users else {}),
    )
