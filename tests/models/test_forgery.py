import random

import numpy as np
import polars as pl
import pytest
import tiny_models
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from trustnet import InputError
from trustnet.cli.main import main
from trustnet.core.shipped import CONFIGS
from trustnet.data.batches.decoding import Framing, load_image
from trustnet.data.batches.prepare import prepare_pictures
from trustnet.features.pictures.group import ImageFeatures
from trustnet.models.forgery.augmentation import KINDS, forge
from trustnet.models.forgery.copy_move import copy_move_evidence
from trustnet.models.forgery.hierarchy import GatedHeads, hierarchy_loss
from trustnet.models.forgery.network import ForgeryDetector
from trustnet.models.forgery.probe import fit_probe, forgery_score
from trustnet.models.weights import Weights

TREE = {"real": None, "changed": {"splice": None, "erased": None}, "made": {"gan": None}}


def noise(seed, side=96):
    return torch.rand(3, side, side, generator=torch.Generator().manual_seed(seed)) * 255


def test_gating_follows_the_tree():
    heads, pooled = GatedHeads(TREE, 4), torch.randn(2, 4)
    with torch.no_grad():
        coarse, fine = (head(pooled).numpy() for head in heads.heads)
        np.testing.assert_allclose(heads(pooled)[1], fine * (1 + softmax(coarse, 1)[:, [0, 1, 1, 2]]), rtol=1e-5)


def test_a_coarse_label_trains_only_the_levels_that_it_reaches():
    heads = GatedHeads(TREE, 4)
    assert [heads.targets(label) for label in ("real", "erased", "changed")] == [[0, 0], [1, 2], [1, -1]]
    hierarchy_loss(heads(torch.randn(1, 4)), torch.tensor([heads.targets("changed")])).backward()
    assert [bool(head.weight.grad.any()) for head in heads.heads] == [True, False]
    with pytest.raises(InputError, match="not in the label tree"):
        heads.targets("deepfake")


@given(st.sampled_from(KINDS), st.integers(0, 1000))
def test_a_forgery_changes_its_mask_and_little_else(kind, seed):
    random.seed(seed)
    torch.manual_seed(seed)
    picture, mask = forge(kind, noise(0), noise(1), None)
    changed = (picture - noise(0)).abs().amax(0, keepdim=True) > 1e-3
    assert changed[mask > 0].float().mean() > 0.95
    assert not changed[torch.nn.functional.max_pool2d(mask, 5, 1, 2) == 0].any()


def test_copy_move_evidence_marks_a_copy_and_its_original():
    copied = noise(0)
    copied[:, 56:88, 48:80] = copied[:, 8:40, 8:40]
    maps, statistics = copy_move_evidence(torch.stack([noise(0), copied, torch.zeros(3, 96, 96)]))
    assert (statistics[1] > statistics[0] + 1).all()
    assert statistics.isfinite().all()
    assert min(maps[1, 0, 3, 3], maps[1, 0, 9, 8]) > 0.8 > 0.3 > maps[1, 0, 9, 1]


def test_test_rows_never_train(tiny_forgery):
    names = prepare_pictures(tiny_forgery / "pictures").image_names
    assert sorted(int(name.removeprefix("./").removesuffix(".png")) for name in names) == list(range(56))


def test_hifi_net_learns_scores_and_masks(tiny_forgery, dual_encoders, tmp_path):
    folder, weights = tiny_forgery / "pictures", str(tmp_path / "weights")
    arguments = ["fit", "--config", CONFIGS / "forgery_hifi_net.yaml", "--out", tmp_path, "--data.path", folder]
    arguments += ["--model.backbone", tiny_models.timm_model(tmp_path / "backbone"), "--model.depths", [1, 2]]
    arguments += ["--model.side", 64, "--model.width", 16, "--model.subject", dual_encoders["siglip"]["encoder"]]
    arguments += ["--model.learning_rate", 0.01, "--trainer.max_epochs", 12, "--mixed_precision", False]
    assert main([str(argument) for argument in arguments]) == 0
    rows = ImageFeatures(consistency=None, forgery=weights).score_pairs(
        pl.read_csv(folder / "labels.csv").filter(split="test"), folder
    )
    assert roc_auc_score(rows["kind"] != "authentic", rows["forgery"]) > 0.9
    network = ForgeryDetector.for_inference(Weights.load(weights, "forgery"))
    assert network.threshold != 0.5
    image, mask = rows.drop_nulls("mask").select("image", "mask").row(0)
    found = network(load_image(folder, image, network.framing)[None]).mask.detach()
    assert roc_auc_score(load_image(folder, mask, Framing(8))[0].flatten() > 127, found.flatten()) > 0.9


@pytest.mark.parametrize("classes", [[0, 2], [0, 1, 2]])
def test_the_probe_against_scikit_learn(classes):
    labels = torch.tensor(classes * 40)
    vectors = noise(0, 120)[0, : len(labels), :20] / 50 + labels[:, None]
    reference = make_pipeline(StandardScaler(), LogisticRegression(alpha=1 / 0.003)).fit(vectors, labels)
    found = forgery_score(torch.zeros(len(labels)), vectors, fit_probe(vectors, labels, 3))
    np.testing.assert_allclose(found, 1 - reference.predict_proba(vectors)[:, 0], atol=0.01)
