"""The shipped model, and fine-tuning from it."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import trustnet
from trustnet import Detector, InputError

START = datetime(2024, 1, 1, tzinfo=UTC)


def timeline(name, seconds):
    return pl.DataFrame({"user_id": name, "created_at": [START + timedelta(seconds=int(second)) for second in seconds]})


def few_labels(frames, count=30):
    return frames["users"].select("user_id", "label").head(count)


@pytest.fixture(scope="module")
def unlabelled(frames):
    return {"users": frames["users"].drop("label"), "posts": frames["posts"].drop("images")}


def test_it_tells_clockwork_from_a_person_in_plain_words():
    rng = np.random.default_rng(0)
    awake = rng.choice(40, 25) * 86400 + rng.uniform(9, 22, 25) * 3600
    person = np.repeat(awake, 4) + rng.lognormal(6, 1.5, 100)
    posts = pl.concat([timeline("bot", np.arange(200) * 600 + rng.normal(0, 2, 200)), timeline("person", person)])
    scores = trustnet.load().score(posts).sort("user_id")
    assert scores["verdict"].to_list() == ["fake", "genuine"]
    assert scores["reasons"][0].startswith("a post every 10 minutes, give or take 2 s (genuine accounts:")


def test_dates_without_a_clock_are_not_taken_for_clockwork():
    days = np.random.default_rng(0).choice(60, 50) * 86400 + 16 * 3600
    assert trustnet.load().score(timeline("person", days))["verdict"][0] != "fake"


def test_a_new_or_blank_account_is_not_called_fake():
    users = pl.DataFrame(
        {"user_id": ["new", "blank"], **{name: [0, None] for name in ("followers", "following", "post_count")}}
    )
    assert trustnet.load().score(users)["verdict"].to_list() == ["genuine", "uncertain"]


def test_scoring_with_it_needs_neither_pytorch_nor_a_download(data, tmp_path):
    program = "import sys; from trustnet.cli import main; sys.exit(main() or 'torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", program, "score", data, "--out", tmp_path / "scores.csv"], check=True)
    assert pl.read_csv(tmp_path / "scores.csv").height == 150


def test_the_share_of_fakes_and_the_precision_are_the_users_to_set(run, data, detector, tmp_path):
    usual, rare, strict = (
        detector.score(data),
        detector.score(data, fake_share=0.01),
        detector.score(data, precision=0.97),
    )
    assert (rare["fake_probability"] < usual["fake_probability"]).all()
    assert (
        strict.filter(verdict="fake")["fake_probability"].min()
        >= 0.97
        > usual.filter(verdict="fake")["fake_probability"].min()
    )
    assert "Write 95% as 0.95" in run("score", data, "--out", tmp_path / "a.csv", "--precision", 95)[2]
    assert "bad fake_share" in run("score", data, "--out", tmp_path / "a.csv", "--fake-share", 2)[2]


def test_finetuning_learns_a_new_platform_and_its_kinds(frames, unlabelled, tmp_path):
    is_fake = (frames["users"]["label"] != "normal")[30:]
    tuned = trustnet.load().finetune(unlabelled, labels=few_labels(frames))
    before, after = (each.score(unlabelled) for each in (trustnet.load(), tuned))
    assert roc_auc_score(is_fake, after["fake_probability"][30:]) > max(
        0.95, roc_auc_score(is_fake, before["fake_probability"][30:])
    )
    assert set(after.filter(verdict="fake")["kind"]) == {"repost", "lottery"}
    tuned.save(tmp_path)
    assert_frame_equal(trustnet.load(tmp_path).score(unlabelled), after)
    again = trustnet.load(tmp_path).finetune(unlabelled, labels=few_labels(frames, 60))
    assert again.training.labels["genuine"] == (few_labels(frames, 60)["label"] == "normal").sum()


def test_finetuning_takes_columns_that_the_model_never_saw():
    rng = np.random.default_rng(0)
    is_fake = rng.random(200) < 0.4
    labels = [("bot" if fake else "human") if row < 30 else None for row, fake in enumerate(is_fake)]
    users = pl.DataFrame({"user_id": np.arange(200), "karma": rng.lognormal(6 - 3 * is_fake), "label": labels})
    scores = trustnet.load().finetune(users).score(users)
    assert roc_auc_score(is_fake, scores["fake_probability"]) > 0.9
    assert scores["reasons"].str.starts_with("karma").mean() > 0.8


def test_the_encoders_top_layers_can_be_trained(frames, unlabelled, tiny_bert, tmp_path):
    tuned = trustnet.load().finetune(unlabelled, labels=few_labels(frames, 40), encoder_layers=1, encoder=tiny_bert)
    tuned.save(tmp_path)
    loaded = trustnet.load(tmp_path)
    adapters = [tensor for name, tensor in loaded.model.group("tuned_text").weights.tensors.items() if ".up." in name]
    assert adapters and all(tensor.abs().max() > 0 for tensor in adapters)
    assert_frame_equal(loaded.score(unlabelled), tuned.score(unlabelled))
    with pytest.raises(InputError, match="tuned encoder already"):
        loaded.finetune(unlabelled, labels=few_labels(frames, 40), encoder_layers=1, encoder=tiny_bert)


def test_suggestions_are_unlabelled_doubtful_and_a_labels_file_once_filled_in(run, frames, unlabelled, tmp_path):
    for name, frame in unlabelled.items():
        frame.write_parquet(tmp_path / f"{name}.parquet")
    few_labels(frames).write_csv(tmp_path / "labels.csv")
    arguments = ["finetune", tmp_path, "--suggest", tmp_path / "next.csv", "--count", 10]
    assert run(*arguments, "--out", tmp_path / "model")[0] == 0
    suggested, scores = pl.read_csv(tmp_path / "next.csv"), trustnet.load(tmp_path / "model").score(unlabelled)
    assert suggested["user_id"].n_unique() == suggested.join(few_labels(frames), "user_id", "anti").height == 10
    assert (suggested["fake_probability"] - 0.5).abs().mean() < (scores["fake_probability"] - 0.5).abs().mean()
    suggested.with_columns(label=pl.lit("fake")).write_csv(tmp_path / "next.csv")
    assert "40 labels" in run("finetune", tmp_path, "--labels", tmp_path / "next.csv", "--out", tmp_path / "second")[2]
    assert run(*arguments, "--labels", tmp_path / "next.csv")[0] == 2


def test_only_the_default_method_is_fine_tuned(frames):
    with pytest.raises(InputError, match="Use the default method"):
        Detector("ucssvm").fit(frames).finetune(frames)
