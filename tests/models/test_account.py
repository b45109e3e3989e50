import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytorch_lightning import Callback, Trainer
from scipy import stats
from sklearn.metrics import roc_auc_score

from trustnet.cli.main import main
from trustnet.core.shipped import CONFIGS
from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.data.batches.posts import characters
from trustnet.data.batches.sampling import uniform
from trustnet.data.batches.tensors import WindowTensors, to_device
from trustnet.models.account.characters import WORDING_WIDTH, CharacterEncoder
from trustnet.models.account.masking import masked
from trustnet.models.account.module import AccountModule
from trustnet.models.account.network import RUN_LENGTH, AccountNet, _runs
from trustnet.models.module import quiet_lightning
from trustnet.models.weights import Weights

FIT = ["fit", "--config", CONFIGS / "account.yaml"]
SMALL = ["--model.text_bits", 8, "--model.width", 16, "--model.embedding_width", 16, "--model.layers", 1]
ON_CPU = ["--trainer.accelerator", "cpu", "--data.workers", 0]


def fit(*arguments):
    assert main([str(argument) for argument in (*FIT, *arguments)]) == 0


def flat(out):
    return torch.cat(
        [each.flatten().float() for _, each in sorted(Weights.load(out / "weights", "account").tensors.items())]
    )


@pytest.fixture(scope="module")
def prepared(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    path = folder / "windows.safetensors"
    fit(*SMALL, "--data.path", data, "--out", folder / "run", "--data.save_prepared", path, "--trainer.max_steps", 1)
    return path


@pytest.fixture(scope="module")
def tensors(prepared):
    return WindowTensors.load(prepared)


@pytest.fixture(scope="module")
def network(tensors):
    torch.manual_seed(0)
    network = AccountNet(tensors.profile_columns, [], text_bits=8, width=16, embedding_width=16).requires_grad_(False)
    network.features.fit_scaling(tensors.profile)
    return network


@given(st.lists(st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1), min_size=1, max_size=5))
def test_a_text_has_one_vector_whatever_its_neighbours(network, texts):
    together = network.text(characters(pl.Series(texts)))
    alone = torch.cat([network.text(characters(pl.Series([text]))) for text in texts])
    torch.testing.assert_close(together, alone)


def test_texts_of_one_shape_differ_only_in_wording():
    first, second = CharacterEncoder(12)(characters(pl.Series(["Win $500 now!", "Gane $7 hoy!"])))
    torch.testing.assert_close(first[WORDING_WIDTH:], second[WORDING_WIDTH:])
    assert not torch.allclose(first[:WORDING_WIDTH], second[:WORDING_WIDTH], atol=0.1)


@given(st.lists(st.integers(0, 130), min_size=1, max_size=5), st.integers(1, 2))
def test_runs_hold_each_post_once(counts, min_runs):
    places, mask = _runs(torch.arange(max(counts)) < torch.tensor(counts)[:, None], min_runs)
    assert [own[kept].tolist() for own, kept in zip(places, mask, strict=True)] == [list(range(n)) for n in counts]
    assert mask.shape[2] <= RUN_LENGTH


@given(st.lists(st.integers(0, 149), min_size=1, max_size=6))
def test_an_embedding_does_not_depend_on_the_batch(network, tensors, rows):
    alone = torch.cat([network(tensors.batch(torch.tensor([row]))) for row in rows])
    torch.testing.assert_close(network(tensors.batch(torch.tensor(rows))), alone, atol=1e-4, rtol=0)


def test_random_numbers_are_uniform_and_independent():
    numbers = torch.cat([uniform(torch.arange(4000), stream, 3) for stream in (0, 1)], 1).numpy()
    assert stats.kstest(numbers.ravel(), "uniform").pvalue > 0.01
    assert np.abs(np.corrcoef(numbers.T) - np.eye(6)).max() < 0.06


def test_hidden_pauses_do_not_reach_the_network(tensors):
    whole = tensors.batch(torch.arange(150))
    batch, hidden, _ = masked(whole, torch.zeros(len(tensors.profile_columns), dtype=torch.bool))
    assert 0.1 < hidden[whole["posts"]].float().mean() < 0.2
    assert not any(part[hidden].any() for name in ("gaps", "kinds") for part in batch[name])
    assert whole["gaps"].mask[hidden].any()


def test_every_tensor_follows_the_device_of_the_batch(prepared):
    """With `meta` as the default device, a tensor that is made without naming one cannot mix with the others."""

    class OnAnotherDevice(AccountModule):
        def loss(self, batch):
            with torch.device("meta"):
                self(batch)
                return super().loss(batch)

    module = OnAnotherDevice(text_bits=8, width=16, embedding_width=16)
    with quiet_lightning():
        trainer = Trainer(accelerator="cpu", fast_dev_run=True)
        trainer.fit(module, WindowDataModule(prepared, ["posts", "profile"]))
    assert trainer.callback_metrics["train_loss"].isfinite()
    loose = [name for part in module.modules() for name, value in vars(part).items() if torch.is_tensor(value)]
    assert loose == []  # `to` would not move them


def test_a_batch_moves_whole(tensors):
    batch = to_device(tensors.batch(torch.arange(3)), torch.device("meta"))
    parts = [vars(each).values() if name == "characters" else each for name, each in batch.items()]
    assert {tensor.device.type for part in parts for tensor in part} == {"meta"}


def test_labels_are_learnt_and_predicted_through_the_batch(prepared, tensors, frames):
    labels = torch.tensor((frames["users"]["label"] != "normal").to_numpy()).long()
    is_test = torch.arange(len(labels)) % 3 == 0
    data = WindowDataModule(prepared, ["posts", "profile"], labelled=True, batch_size=25, workers=0)
    data.use(replace(tensors, labels=labels.masked_fill(is_test, -1)))
    torch.manual_seed(0)
    module = AccountModule(text_bits=8, width=16, embedding_width=16, layers=1, learning_rate=0.01)
    with quiet_lightning():
        trainer = Trainer(max_epochs=8, devices=1, barebones=True)
        trainer.fit(module, data)
        embeddings = torch.cat(trainer.predict(module, data))
    assert roc_auc_score(labels[is_test], module.network.outputs.label(embeddings).detach()[is_test]) > 0.9


@pytest.mark.parametrize("tuning", ["frozen", "adapters", "full"])
def test_a_pretrained_text_encoder(run, data, tiny_bert, tuning, tmp_path):
    options = ["--data.tokenizer", tiny_bert, "--model.text_tuning", tuning, "--data.feature_groups", "{profile: null}"]
    fit(*SMALL, *options, "--data.path", data, "--out", tmp_path, "--trainer.max_epochs", 1)
    stored = [name for name in Weights.load(tmp_path / "weights", "account").tensors if "backbone" in name]
    assert (bool(stored), any("embeddings" in name for name in stored)) == (tuning != "frozen", tuning == "full")
    assert run("embed", data, "--model", tmp_path / "weights", "--out", tmp_path / "e.parquet")[0] == 0
    assert np.array(pl.read_parquet(tmp_path / "e.parquet")["embedding"].to_list()).shape == (150, 16)


def test_training_goes_on_from_the_shipped_weights_with_a_new_signal(data, tmp_path):
    groups = "{profile: null, timing: null, intervals: null}"
    options = ["--data.feature_groups", groups, "--model.learning_rate", 1e-3, "--trainer.max_epochs", 1]
    fit("--data.path", data, "--out", tmp_path, "--start_from", "account", *options)
    before, after = Weights.load("account", "account"), Weights.load(tmp_path / "weights", "account")
    assert after.settings["columns"] == before.settings["columns"]
    assert "intervals" in after.settings["feature_groups"]
    torch.testing.assert_close(after.tensors, before.tensors, atol=0.02, rtol=0)
    assert after.tensors["tokens.signals.weight"].any()
    assert not before.tensors["tokens.signals.weight"].any()


class Kill(Callback):
    def on_train_batch_end(self, trainer, *_):
        if trainer.global_step == 6:
            signal.raise_signal(signal.SIGKILL)


@pytest.fixture(scope="module")
def reference(prepared, tmp_path_factory):
    """The options of a short run, its weights, and how far its last two epochs moved them."""
    folder = tmp_path_factory.mktemp("reference")
    options = [*SMALL, *ON_CPU, "--data.path", prepared, "--data.epoch_size", 128, "--data.validation_share", 0.16]
    options += ["--data.batch_size", 32, "--trainer.max_epochs", 3]
    fit(*options, "--out", folder / "whole")
    fit(*options, "--out", folder / "early", "--trainer.max_epochs", 1)
    return options, flat(folder / "whole"), (flat(folder / "whole") - flat(folder / "early")).abs().mean()


def in_a_process(*arguments):
    return subprocess.run([sys.executable, "-m", "trustnet", *map(str, (*FIT, *arguments))]).returncode


def test_a_killed_run_resumes_to_the_same_weights(reference, tmp_path, monkeypatch, request):
    options, weights, progress = reference
    monkeypatch.setenv("PYTHONPATH", str(request.path.parent), prepend=":")
    assert in_a_process(*options, "--out", tmp_path, "--trainer.callbacks+", "test_account.Kill") == -signal.SIGKILL
    fit(*options, "--out", tmp_path, "--resume")
    assert (flat(tmp_path) - weights).abs().mean() < 0.001 * progress


def test_two_processes_match_one(reference, tmp_path):
    options, weights, progress = reference
    ddp = ["--trainer.strategy", "ddp", "--trainer.devices", 2, "--data.batch_size", 16]
    assert in_a_process(*options, *ddp, "--out", tmp_path) == 0
    assert (flat(tmp_path) - weights).abs().mean() < 0.02 * progress
