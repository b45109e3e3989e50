import random

import numpy as np
import polars as pl
import pytest
import torch
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pytorch_lightning import Trainer
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from trustnet.core.shipped import CONFIGS
from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.features.pictures.group import ImageFeatures
from trustnet.models.forgery.editing import edit
from trustnet.models.forgery_probe.module import ForgeryProbeModule
from trustnet.models.forgery_probe.ridge import cross_fit, predict
from trustnet.models.forgery_probe.self_similarity import self_similarity


def texture(side):
    noise = torch.rand(3, side + 2, side + 2, generator=torch.Generator().manual_seed(0))
    return torch.nn.functional.avg_pool2d(noise * 255, 3, 1)


def test_each_folds_model_is_the_ridge_regression_of_the_others():
    torch.manual_seed(0)
    inputs, targets, fold = torch.randn(60, 5) * torch.arange(1, 6) + 3, torch.randn(60, 2), torch.arange(60) % 3
    layer = torch.nn.Linear(5, 2)
    start, scaled = layer(inputs).detach(), StandardScaler().fit_transform(inputs)
    models = cross_fit(layer, inputs, targets, [fold == number for number in range(3)], 10)
    for number, model in enumerate(models):
        reference = Ridge(10).fit(scaled[fold != number], (targets - start)[fold != number])
        np.testing.assert_allclose(predict(model, inputs) - start, reference.predict(scaled), atol=1e-3)
    torch.testing.assert_close(layer(inputs), predict(models[-1], inputs))


def test_self_similarity_marks_a_copy_and_its_original():
    copied = texture(96)
    copied[:, 56:88, 48:80] = copied[:, 8:40, 8:40]
    maps, statistics = self_similarity(torch.stack([texture(96), copied, torch.zeros(3, 96, 96)]))
    assert statistics.isfinite().all()
    assert statistics[1, 2] > 0.6 > 0.3 > statistics[0, 2]
    assert min(maps[1, 0, 3, 3], maps[1, 0, 9, 8]) > 0.6 > 0.3 > maps[1, 0, 9, 1]


@settings(max_examples=25)
@given(st.integers(0, 1000))
def test_edits_do_not_depend_on_whether_a_picture_is_forged(seed):
    results = []
    for mask in (torch.zeros(1, 64, 64), torch.ones(1, 64, 64)):
        random.seed(seed)
        torch.manual_seed(seed)
        results.append(edit(texture(64), mask, texture(64).flip(1)))
    (authentic, empty), (forged, kept) = results
    assert torch.equal(authentic, forged)
    assert empty.sum() == 0 < kept.sum()


def test_the_detector_learns_scores_and_masks(tiny_forgery):
    folder, features = tiny_forgery / "pictures", ImageFeatures(consistency=None, forgery=str(tiny_forgery / "weights"))
    rows = features.score_pairs(pl.read_csv(folder / "labels.csv").filter(split="test"), folder)
    assert roc_auc_score(rows["kind"] != "authentic", rows["forgery"]) > 0.9
    image, mask = (Image.open(folder / name) for name in rows.drop_nulls("mask").select("image", "mask").row(0))
    assert roc_auc_score(np.ravel(mask) > 127, np.ravel(features.forgery_mask(image).resize(mask.size))) > 0.9


def test_no_more_platform_pictures_than_asked_pass_a_half(tiny_forgery, dual_encoders, tmp_path):
    """Some forged pictures are called `posted`, so the stack alone would flag them."""
    rows = pl.read_csv(tiny_forgery / "pictures/labels.csv")
    is_posted = pl.row_index().is_in([0, 2, 3, 4, 6, 7, 8, 12])
    table = tiny_forgery / "pictures/posted.csv"
    rows.with_columns(kind=pl.when(is_posted).then(pl.lit("posted")).otherwise("kind")).write_csv(table)
    tree = yaml.safe_load((CONFIGS / "forgery.yaml").read_bytes())["model"]["init_args"]["tree"]
    options = {"views": 1, "false_alarms": 0.1, "penalty": 10, "learning_rate": 0.2, "precision": "float32"}
    module = ForgeryProbeModule(tree, [1, 2], dual_encoders["siglip"]["encoder"], **options)
    data = WindowDataModule(table, ["images"], labelled=True)
    trainer = Trainer(max_epochs=20, logger=False, enable_checkpointing=False, default_root_dir=tmp_path)
    trainer.fit(module, data)
    posted = data.tensors.labels == data.tensors.classes.index("posted")
    logits = module.network.forged_logit(module.evidence[posted, 0]).detach()
    assert module.network.prior_shift < 0
    assert logits.quantile(0.9) == pytest.approx(0, abs=1e-4)
    scores = torch.cat(trainer.predict(module, data))
    assert roc_auc_score(module.classes[:, 0] > 1, scores) > 0.8


def test_the_shipped_detector_notices_a_copy():
    """Downloads SigLIP2."""
    network = ImageFeatures(consistency=None, precision="float32").readers("cpu").pictures.runners["forgery"].network
    copied = texture(224)
    copied[:, 130:200, 120:190] = copied[:, 20:90, 30:100]
    with torch.no_grad():
        before, after = network(torch.stack([texture(224), copied]).byte()).logit
    assert after > before + 2
