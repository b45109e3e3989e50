"""Model folders as each format version wrote them, trained on synthetic accounts. They are never rewritten."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import trustnet

MODELS = sorted(path.parent for path in (Path(__file__).parent / "released").glob("*/*/trustnet.json"))


@pytest.mark.parametrize("model", MODELS, ids=lambda model: f"{model.parent.name}-{model.name}")
def test_a_released_model_scores_as_it_did(model):
    scores = trustnet.load(model).score(model.parent / "data")
    np.testing.assert_allclose(
        scores["fake_probability"], pl.read_csv(model.parent / "scores.csv")[model.name], atol=1e-3
    )
