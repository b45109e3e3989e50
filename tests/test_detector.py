"""One contract, run over every shipped method."""

import json
import re
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import trustnet
from trustnet import Detector, InputError, synthesize
from trustnet.report.translation import Translator

SAME = {"abs_tol": 1e-4, "rel_tol": 0}


@pytest.fixture(
    scope="module", params=["trustnet", "full", "mapm", "embeddings", "network", "deeptrust", "ucssvm", "egsla"]
)
def trained(request, configs, clear_data):
    return Detector(config=configs[request.param]).fit(clear_data)


@pytest.fixture(scope="module")
def new(clear_set):
    return clear_set(80, seed=1)


def shuffled_copy(folder, target):
    copy = shutil.copytree(folder, target)
    pl.read_csv(folder / "users.csv").sample(fraction=1, shuffle=True, seed=0).write_csv(copy / "users.csv")
    pl.read_parquet(folder / "posts.parquet").sample(fraction=1, shuffle=True, seed=0).write_parquet(
        copy / "posts.parquet"
    )
    return copy


def test_new_accounts_are_scored(trained, new):
    users, scores = pl.read_csv(new / "users.csv"), trained.score(new)
    assert scores.columns == ["user_id", "fake_probability", "verdict", "kind", "reasons", "screen_name"]
    assert scores["user_id"].equals(users["user_id"])
    assert roc_auc_score(users["label"] != "normal", scores["fake_probability"]) > 0.7
    assert (scores["verdict"] == "fake").any()
    assert set(scores.filter(verdict="fake")["kind"]) <= {"repost", "lottery"}
    assert scores.filter(pl.col("verdict") != "fake")["kind"].count() == 0
    assert (scores["reasons"] != "").all()


def test_reasons_come_in_chinese(trained, new):
    reasons, chinese = trained.score(new)["reasons"].str.split("; ").explode().unique(), Translator("zh")
    missing = sorted(reason for reason in reasons if re.search("[a-z]{2}", chinese.sentence(reason)))
    assert not missing, "Add to trustnet/report/locales/zh what these need:\n" + "\n".join(missing)


def test_a_saved_model_scores_as_it_did(trained, new, tmp_path):
    trained.save(tmp_path / "model")
    assert {path.suffix for path in (tmp_path / "model").rglob("*.*")} == {".json", ".safetensors", ".md"}
    moved = (tmp_path / "model").rename(tmp_path / "moved")
    assert_frame_equal(trustnet.load(moved).score(new), trained.score(new), check_exact=True)
    trustnet.load(moved).save(moved)
    assert_frame_equal(trustnet.load(moved).score(new), trained.score(new), check_exact=True)


def test_row_order_changes_neither_the_model_nor_the_scores(trained, clear_data, new, tmp_path, empty_cache):
    again = Detector(trained.method).fit(shuffled_copy(clear_data, tmp_path / "train"))
    assert_frame_equal(again.score(shuffled_copy(new, tmp_path / "new")).sort("user_id"), trained.score(new), **SAME)


def test_an_account_scores_the_same_alone(trained, new, tmp_path):
    together = trained.score(new)
    alone = shutil.copytree(new, tmp_path / "alone")
    for row in range(4):
        user = pl.read_csv(new / "users.csv")[row]
        user.write_csv(alone / "users.csv")
        pl.read_parquet(new / "posts.parquet").join(user, "user_id", "semi").write_parquet(alone / "posts.parquet")
        assert_frame_equal(trained.score(alone), together[row], **SAME)


def test_accounts_with_one_post_or_none_are_scored(trained, frames):
    users = pl.concat([frames["users"].head(2), pl.DataFrame({"user_id": ["blank"]})], how="diagonal")
    posts = frames["posts"].head(1).with_columns(user_id=users["user_id"][:1])
    for given in (posts, posts.clear()):
        scores = trained.score({"users": users, "posts": given})
        assert scores["fake_probability"].is_between(0, 1, "none").to_list() == [True] * 3
        assert scores["verdict"][2] == "uncertain"
        assert scores["reasons"][2].startswith("too little is known")


def test_kinds_are_told_apart(detector, tmp_path):
    synthesize(tmp_path, users=80, posts=12, pictures=15, seed=1)
    flagged = detector.score(tmp_path).join(pl.read_csv(tmp_path / "users.csv"), "user_id").filter(verdict="fake")
    assert (flagged["kind"] == flagged["label"]).mean() > 0.8


@pytest.mark.parametrize("columns", [None, ["created_at"], ["text"]])
def test_the_default_method_runs_on_whatever_columns_exist(configs, frames, columns):
    given = frames["users"]
    if columns:
        given = {"users": given.select("user_id", "label"), "posts": frames["posts"].select("user_id", *columns)}
    scores = Detector(config=configs["trustnet"]).fit(given).score(given)
    assert roc_auc_score(frames["users"]["label"] != "normal", scores["fake_probability"]) > 0.8


def test_data_without_the_models_columns_is_refused(detector):
    with pytest.raises(InputError, match=r"none of the columns that the model needs: users\.screen_name"):
        detector.score(pl.DataFrame({"user_id": ["a"], "karma": [1]}))


def test_an_untrained_detector_gives_no_score(data):
    with pytest.raises(InputError, match="not trained"):
        Detector().score(data)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"window": {"max_posts": 0}}, r"bad window\.max_posts"),
        ({"windwo": {}}, "no such setting"),
        ({"head": {"spectral": {"cluster": 2}}}, "head spectral has a bad cluster"),
        ({"features": {"os:system": {}}}, "no feature group 'os:system'"),
        ("absent.yaml", "cannot be read"),
    ],
)
def test_a_bad_config_is_named(config, message):
    with pytest.raises(InputError, match=message):
        Detector(config=config)


def test_damage_to_any_file_of_a_model_is_noticed(detector, tmp_path):
    detector.save(tmp_path)
    for path in [*tmp_path.rglob("*.json"), *tmp_path.rglob("*.safetensors")]:
        whole = path.read_bytes()
        path.write_bytes(whole[:-10] + b"0" * 10)
        with pytest.raises(InputError, match="is damaged"):
            trustnet.load(tmp_path)
        path.write_bytes(whole)
    manifest = json.loads((tmp_path / "trustnet.json").read_text())
    (tmp_path / "trustnet.json").write_text(json.dumps(manifest).replace('"fake_from": 0.7', '"fake_from": 0.6'))
    with pytest.raises(InputError, match=r"trustnet\.json has changed"):
        trustnet.load(tmp_path)
    (tmp_path / "trustnet.json").write_text(json.dumps(manifest | {"format_version": 3}))
    with pytest.raises(InputError, match="newer trustnet"):
        trustnet.load(tmp_path)
