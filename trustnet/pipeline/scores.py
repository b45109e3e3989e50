"""The rows of `scores.csv`."""

import polars as pl

from trustnet.data.labels import FAKE
from trustnet.features.table import FeatureTable
from trustnet.heads.base import Head
from trustnet.pipeline.verdicts import Verdicts


def score_rows(
    head: Head, limits: Verdicts, trained_share: float, users: pl.DataFrame, table: FeatureTable
) -> pl.DataFrame:
    prediction = limits.at_fake_share(head.predict(table), trained_share)
    verdict = pl.Series(limits.of(prediction))
    reasons = head.explain(table, prediction.fake_probability >= limits.genuine_below)
    caveat = (
        pl.when(pl.Series(limits.is_thin(prediction)))
        .then(pl.lit("too little is known about this account"))
        .when(pl.lit(prediction.is_outlier))
        .then(pl.lit("it is unlike the accounts that the model was trained on"))
        .when(pl.Series((prediction.fake_probability >= limits.fake_from) & prediction.lacks_conduct))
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
