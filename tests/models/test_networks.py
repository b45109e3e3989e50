import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from trustnet.core.shipped import CHECKPOINTS, CONFIGS
from trustnet.data.batches.pretrained import Pretrained, Tokenizer
from trustnet.data.batches.ragged import Padded, Ragged
from trustnet.features.text.topics import TopicFeatures
from trustnet.models.deeptrust.network import DeepTrustNet
from trustnet.models.domain.network import DomainClassifier
from trustnet.models.interval.network import IntervalNet
from trustnet.models.weights import Weights


@pytest.fixture(scope="module")
def sidn():
    return IntervalNet.for_inference(Weights.load("sidn", "interval")).requires_grad_(False)


def padded(rows):
    return Ragged.from_lists(rows).pad(torch.arange(len(rows)))


def gru_by_hand(weights, prefix, inputs, states):
    """The GRU equations in NumPy, one step and one layer at a time."""
    outputs = []
    for value in inputs:
        value = np.array([value])
        for layer, state in enumerate(states):
            ours, theirs = (
                np.split(weights[f"{prefix}.weight_{side}_l{layer}"] @ x + weights[f"{prefix}.bias_{side}_l{layer}"], 3)
                for side, x in (("ih", value), ("hh", state))
            )
            reset, update = expit(ours[0] + theirs[0]), expit(ours[1] + theirs[1])
            value = states[layer] = (1 - update) * np.tanh(ours[2] + reset * theirs[2]) + update * state
        outputs.append(value)
    return np.array(outputs)


@given(st.lists(st.lists(st.integers(0, 5000), min_size=2, max_size=9), min_size=1, max_size=4))
def test_a_padded_batch_gives_the_papers_error_for_each_account_alone(sidn, rows):
    weights = {name: tensor.numpy() for name, tensor in sidn.state_dict().items()}
    values, mask = padded(rows)
    result = sidn(Padded(torch.where(mask, values.float(), 777), mask))
    for row, error, embedding in zip(rows, result.error, result.embedding, strict=True):
        gaps, states = np.log1p(np.log1p(np.minimum(row, 2880))), list(np.zeros((4, 32)))
        gru_by_hand(weights, "encoder", gaps, states)
        np.testing.assert_allclose(embedding, np.concatenate(states), atol=1e-4)
        guesses = (
            gru_by_hand(weights, "decoder", gaps[:-1], states) @ weights["output.weight"][0] + weights["output.bias"]
        )
        assert error == pytest.approx(np.mean((guesses - gaps[1:]) ** 2), abs=1e-4)


def test_the_shipped_interval_net_finds_clockwork_predictable(sidn):
    irregular = np.random.default_rng(0).lognormal(4, 2.5, 50).astype(int).tolist()
    clockwork, person = sidn(padded([[60] * 50, irregular])).error
    assert clockwork < person / 10


@pytest.mark.parametrize("tuning", ["frozen", "adapters", "top_layers"])
def test_saved_domain_weights_give_the_trained_logits(tiny_bert, tuning, tmp_path):
    torch.manual_seed(0)
    network = DomainClassifier(tiny_bert, ["a", "b"], tuning, layers=1, rank=4)
    for tensor in network.weights().tensors.values():
        tensor.data.normal_(0, 0.3)
    network.weights().save(tmp_path)
    stored = Weights.load(tmp_path, "domain")
    assert not any("layer.0" in name or "embeddings" in name for name in stored.tensors)
    assert any("layer.1" in name for name in stored.tensors) == (tuning != "frozen")
    tokens = Tokenizer(Pretrained.pin(tiny_bert), 16)(["足球联赛", "航母"]).pad(torch.arange(2))
    torch.testing.assert_close(DomainClassifier.for_inference(stored)(tokens), network(tokens), atol=0.01, rtol=0)


@pytest.mark.parametrize("tuning", ["frozen", "top_layers"])
def test_the_domain_classifier_learns(fit_domain, tuning, tmp_path):
    assert fit_domain(tmp_path, "--model.tuning", tuning) == 0
    topics = TopicFeatures(checkpoint=str(tmp_path / "weights"))
    best = topics.classifier().encode(["足球联赛", "网游新区", "航母编队"]).argmax(1)
    assert [topics.topics[index] for index in best] == ["sports", "games", "military"]


def logged(out, version=0):
    return pl.read_csv(out / f"logs/version_{version}/metrics.csv").drop_nulls("val_loss")


def test_the_interval_net_learns_and_resumes(run, data, tmp_path):
    fit = ["fit", "--config", CONFIGS / "sidn.yaml", "--data.path", data, "--out", tmp_path]
    assert run(*fit, "--resume")[0] == 2
    assert run(*fit, "--trainer.max_epochs", 2)[0] == 0
    status, _, error = run(*fit)
    assert status == 2
    assert "Add --resume" in error
    assert run(*fit, "--trainer.max_epochs", 4, "--resume")[0] == 0
    first, second = logged(tmp_path), logged(tmp_path, 1)
    assert second["epoch"][0] == 2
    assert second["val_loss"].min() < first["val_loss"][0] / 2


def test_one_flag_logs_to_tensorboard(run, data, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    options = ["--data.path", data, "--out", tmp_path, "--trainer.max_epochs", 1, "--tensorboard"]
    assert run("fit", "--config", CONFIGS / "deeptrust_mlp.yaml", *options)[0] == 0
    assert "val_loss" in EventAccumulator(str(tmp_path / "tensorboard/version_0")).Reload().Tags()["scalars"]
    assert (tmp_path / "logs/version_0/metrics.csv").is_file()


def test_the_domain_classifier_resumes_without_its_frozen_weights(fit_domain, tmp_path, monkeypatch):
    assert fit_domain(tmp_path, "--trainer.max_epochs", 1) == 0
    stored = torch.load(tmp_path / "checkpoints/last.ckpt")["state_dict"]
    assert not any("embeddings" in name for name in stored)
    assert any(name.endswith(".up.weight") and tensor.any() for name, tensor in stored.items())
    # Without updates, it must end on the weights that it resumed from.
    monkeypatch.setattr(torch.optim.AdamW, "step", lambda self, closure: closure())
    assert fit_domain(tmp_path, "--resume", "--trainer.max_epochs", 2) == 0
    resumed = torch.load(tmp_path / "checkpoints/last.ckpt")
    assert resumed["epoch"] == 1
    torch.testing.assert_close(resumed["state_dict"], stored)


def test_deeptrust_learns_from_a_features_file_and_stops_early(run, data, frames, configs, tmp_path):
    table, out = tmp_path / "features.parquet", tmp_path / "run"
    run("features", data, "--config", configs["trustnet"], "--out", table)
    fit = ["fit", "--config", CONFIGS / "deeptrust_mlp.yaml", "--data.path", data, "--data.features", table]
    assert run(*fit, "--out", out, "--patience", 2)[0] == 0
    assert logged(out)["epoch"].max() < 199
    network = DeepTrustNet.for_inference(Weights.load(out / "weights", "deeptrust"))
    rows = pl.read_parquet(table).select(network.settings["columns"]).to_torch(dtype=pl.Float32)
    with torch.no_grad():
        logits = network(Padded(rows.nan_to_num(), ~rows.isnan()))
    assert roc_auc_score(frames["users"]["label"] != "normal", logits) > 0.9


def test_shipped_weights_are_small_half_precision_and_have_cards():
    files = [path for path in CHECKPOINTS.rglob("*") if path.is_file()]
    assert max(path.stat().st_size for path in files) < 30e6
    assert sum(path.stat().st_size for path in files) < 80e6
    for name, network in {"account": "account", "sidn": "interval", "domain": "domain", "forgery": "forgery"}.items():
        assert {tensor.dtype for tensor in Weights.load(name, network).tensors.values()} == {torch.float16}
        assert f"trustnet fit --config configs/{name}.yaml" in (CHECKPOINTS / name / "README.md").read_text()


def test_a_run_that_stops_before_its_first_validation_ends_cleanly(fit_domain, tmp_path):
    assert fit_domain(tmp_path, "--trainer.max_steps", 2) == 0
