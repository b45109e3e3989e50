"""The shipped model, and fine-tuning from it."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from people import DAY, people, remarks, timeline, waking_seconds
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import trustnet
from trustnet import Detector, InputError


def few_labels(frames, count=30):
    return frames["users"].select("user_id", "label").head(count)


@pytest.fixture(scope="module")
def unlabelled(frames):
    return {"users": frames["users"].drop("label"), "posts": frames["posts"].drop("images")}


@pytest.mark.parametrize(
    ("seconds", "evidence"),
    [
        (np.arange(200) * 600 + np.random.default_rng(0).normal(0, 2, 200), "199 of 199 pauses last 10 minutes"),
        (np.arange(28) * DAY + 9 * 3600, "posted at 09:00:00 UTC on 28 days"),
    ],
)
def test_it_tells_clockwork_from_a_person_and_quotes_the_evidence(seconds, evidence):
    posts = pl.concat([timeline("bot", seconds), timeline("person", waking_seconds(np.random.default_rng(0), 40, 40))])
    scores = trustnet.load().score(posts).sort("user_id")
    assert scores["verdict"].to_list() == ["fake", "genuine"]
    assert evidence in scores["reasons"][0]


def test_an_account_without_an_embedding_is_explained_by_the_stack_that_scored_it(unlabelled):
    detector, users = trustnet.load(), unlabelled["users"]
    posts = unlabelled["posts"].join(users[::2], "user_id", "semi")
    table = detector.feature_table(trustnet.read_accounts({"users": users, "posts": posts}))
    stack, lacking = detector.model.head._fitted, ~table.has("account_embedding")
    assert 0 < lacking.sum() < len(table)
    found = stack.contributions(table)
    for name, expected in stack.without_embedding.contributions(table.take(lacking)).items():
        np.testing.assert_allclose(found[name][lacking], expected)


def test_it_quotes_the_site_that_a_spammer_links_to():
    rng = np.random.default_rng(0)
    texts = [f"Lowest prices on item {n} today https://shop.example/{n}" for n in range(31)] + remarks(rng, 9)
    scores = trustnet.load().score(pl.DataFrame({"user_id": "a", "text": texts}))
    assert "31 of 40 posts link to one site, shop.example" in scores["reasons"][0]


def test_a_high_score_is_fake_only_with_evidence_of_conduct():
    counts = {"followers": 2, "following": [300, 3000, 3000], "post_count": 1, "verified": [False, False, True]}
    scores = trustnet.load().score(pl.DataFrame({"user_id": ["small", "follower", "verified"], **counts}), 0.6)
    assert scores["fake_probability"].min() > 0.7
    assert scores["verdict"].to_list() == ["uncertain", "fake", "uncertain"]
    assert scores["reasons"][1].startswith("follows 3000 accounts and has ")


def test_several_sets_and_an_unlabelled_crawl_train_a_general_model(frames, tmp_path):
    halves = [frames["users"].gather_every(2, offset).drop("level") for offset in (0, 1)]
    Detector("general").fit([*halves, people(40, 0)]).save(tmp_path)
    scores = trustnet.load(tmp_path).score(frames["users"])
    assert roc_auc_score(frames["users"]["label"] != "normal", scores["fake_probability"]) > 0.8
    with pytest.raises(InputError, match="at least two sets with labels"):
        Detector("general").fit([halves[0], people(40, 0)])


@pytest.mark.parametrize("chosen_by", ["score", "class"])
def test_the_share_of_fakes_is_corrected_once_however_the_labels_were_chosen(chosen_by):
    rng = np.random.default_rng(0)
    is_fake = rng.random(3000) < 0.05
    following = rng.lognormal(5.3 + 1.8 * is_fake, 0.7).round()
    users = pl.DataFrame({"user_id": np.arange(3000), "following": following, "followers": 100, "post_count": 300})
    by_class = [*np.flatnonzero(is_fake)[:100], *np.flatnonzero(~is_fake)[:100]]
    chosen = by_class if chosen_by == "class" else np.argsort(-following)[:200]
    labels = pl.DataFrame({"user_id": chosen, "label": is_fake[chosen]})
    scores = trustnet.load().finetune(users, labels=labels).score(users, fake_share=0.05)
    assert 0.03 < scores["fake_probability"].mean() < 0.09


def test_dates_without_a_clock_are_not_taken_for_clockwork():
    days = np.random.default_rng(0).choice(60, 50) * 86400 + 16 * 3600
    assert trustnet.load().score(timeline("person", days))["verdict"][0] != "fake"


def test_a_new_or_blank_account_is_not_called_fake():
    users = pl.DataFrame(
        {"user_id": ["new", "blank"], **{name: [0, None] for name in ("followers", "following", "post_count")}}
    )
    new, blank = trustnet.load().score(users)["verdict"]
    assert new != "fake" and blank == "uncertain"


def test_scoring_with_it_needs_neither_lightning_nor_a_download(data, tmp_path):
    program = "import sys; from trustnet.cli.main import main; "
    program += "sys.exit(main() or bool({'pytorch_lightning', 'transformers'} & set(sys.modules)))"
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


def test_finetuning_learns_a_new_platform_and_its_kinds(tmp_path):
    trustnet.synthesize(data := tmp_path / "data", users=150, posts=60, pictures=0)
    frames = {"users": pl.read_csv(data / "users.csv"), "posts": pl.read_parquet(data / "posts.parquet")}
    unlabelled, tmp_path = frames | {"users": frames["users"].drop("label")}, tmp_path / "model"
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
    # On 30 labels, so strong a column would be dropped as a leak.
    scores = trustnet.load(config={"data": {"keep_columns": ["karma"]}}).finetune(users).score(users)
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
