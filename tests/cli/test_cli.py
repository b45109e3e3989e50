import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import trustnet
from trustnet.core.atomic import new_folder


@pytest.fixture(scope="module")
def model(detector, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    detector.save(folder)
    return folder


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_train_and_score_match_the_python_api(run, data, configs, detector, tmp_path):
    assert run("train", data, "--config", configs["trustnet"], "--out", tmp_path / "model")[:2] == (0, "")
    status, printed, notices = run("score", data, "--model", tmp_path / "model", "--out", tmp_path / "scores.csv")
    assert (status, printed) == (0, "")
    assert "Read 150 accounts" in notices
    assert_frame_equal(pl.read_csv(tmp_path / "scores.csv"), detector.score(data))


def test_train_takes_an_unlabelled_set_beside_two_labelled_ones(run, frames, tmp_path):
    users = frames["users"].select("user_id", "followers", "following", "post_count", "label")
    first, second, crawl = (tmp_path / f"{name}.csv" for name in ("first", "second", "crawl"))
    users[:60].write_csv(first)
    users[60:120].write_csv(second)
    users[120:].drop("label").write_csv(crawl)
    options = ["--method", "general", "--out", tmp_path / "model"]
    status, _, error = run("train", first, crawl, *options)
    assert (status, "two sets with labels" in error, (tmp_path / "model").exists()) == (2, True, False)
    assert run("train", first, second, crawl, *options)[0] == 0
    training = trustnet.load(tmp_path / "model").training
    assert (training.sets, training.accounts, sum(training.labels.values())) == (3, 150, 120)


@pytest.mark.parametrize("method", ["mapm", "embeddings"])
def test_cluster_needs_no_labels_and_assigns_later(run, frames, configs, tmp_path, method):
    frames["users"].drop("label").write_csv(tmp_path / "users.csv")
    frames["posts"].write_parquet(tmp_path / "posts.parquet")
    first, second, kept = tmp_path / "first.csv", tmp_path / "second.csv", tmp_path / "kept"
    status, printed, _ = run(
        "cluster", tmp_path, "--config", configs[method], "--clusters", 4, "--out", first, "--save", kept
    )
    assert status == 0
    assert "what sets it apart" in printed
    assert pl.read_csv(first).columns == ["user_id", "cluster", "cluster_name"]
    assert pl.read_csv(first)["cluster_name"].n_unique() == 4
    assert run("cluster", tmp_path, "--model", kept, "--out", second)[0] == 0
    assert first.read_text() == second.read_text()
    assert "cannot score" in run("score", tmp_path, "--model", kept, "--out", second)[2]


def test_evaluate_prints_and_writes_its_figures(run, data, configs, tmp_path):
    status, printed, _ = run("evaluate", data, "--config", configs["mapm"], "--out", tmp_path / "metrics.json")
    result = json.loads((tmp_path / "metrics.json").read_text())
    assert (status, result["folds"], result["baselines"]["majority class"]["accuracy"]) == (0, 5, 0.6)
    for expected in (f"{result['auc']:.3f}", "MCC", "majority class", "depth-2 tree", "confusion matrix", "lottery"):
        assert expected in printed


def test_synth_is_seeded(run, tmp_path):
    for name, seed in {"a": 0, "b": 0, "c": 1}.items():
        assert run("synth", "--users", 20, "--seed", seed, "--out", tmp_path / name)[0] == 0
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    posts, others = (pl.read_parquet(tmp_path / name / "posts.parquet") for name in "ac")
    assert not posts["text"].equals(others["text"])
    assert posts["images"].count() > 0
    assert all((tmp_path / "a" / name).is_file() for name in posts["images"].drop_nulls())
    assert run("synth", "--users", 1, "--posts", 0, "--pictures", 0, "--out", tmp_path / "least")[0] == 0


@pytest.mark.parametrize(
    ("users", "message"),
    [
        (None, "has no users table"),
        ("followers\n1\n", "no user_id column"),
        ("user_id,followers\na,1\n", "No account has a label"),
        ("user_id,label\na,bot\nb,bot\n", "has 0 genuine and 2 fake"),
        ("user_id,label\na,bot\na,human\n", "duplicate user_id"),
        ("user_id,label\na,bot\nb,bot\nc,human\nd,human\n", "nothing to learn from"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_model(run, model, tmp_path, users, message):
    if users:
        (tmp_path / "users.csv").write_text(users)
    before = contents(model)
    status, _, error = run("train", tmp_path, "--out", model)
    assert (status, error.count("error:")) == (2, 1)
    assert message in error.splitlines()[-1]
    assert contents(model) == before


def test_a_bad_model_leaves_earlier_scores(run, data, tmp_path):
    (tmp_path / "scores.csv").write_text("earlier")
    (tmp_path / "trustnet.json").write_text("{")
    status, _, error = run("score", data, "--model", tmp_path, "--out", tmp_path / "scores.csv")
    assert (status, "is damaged" in error, (tmp_path / "scores.csv").read_text()) == (2, True, "earlier")


def test_outputs_never_replace_inputs(run, data, model):
    before = contents(data)
    assert run("score", data, "--model", model, "--out", data / "users.csv")[0] == 2
    assert run("features", data, "--out", data / "posts.csv")[0] == 2
    assert run("train", data, "--out", data)[0] == 2
    assert run("synth", "--out", model)[0] == 2
    assert contents(data) == before


def test_a_folder_is_replaced_whole_and_keeps_the_users_files(tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "marker").write_text("old")
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(OSError, match="full"), new_folder(folder, "marker") as draft:
        (draft / "marker").write_text("half")
        raise OSError("full")
    assert (folder / "marker").read_text() == "old"
    with new_folder(folder, "marker") as draft:
        (draft / "marker").write_text("new")
    assert [(folder / name).read_text() for name in ("marker", "notes.txt")] == ["new", "mine"]
    assert list(tmp_path.iterdir()) == [folder]
