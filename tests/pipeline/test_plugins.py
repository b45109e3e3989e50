"""Plug-ins from outside the package, starting with the manual's example."""

import os
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml

import trustnet
from trustnet import Detector, InputError
from trustnet.data.batches.tensors import WindowTensors

PAGE = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
BLOCKS = dict(re.findall(r"```(\w+)\n(.*?)```", PAGE, re.S))
OTHERS = """
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import torch

from trustnet.features.base import FeatureGroup
from trustnet.features.predicted import PredictedFeatures
from trustnet.features.table import FeatureTable
from trustnet.heads.base import Head, Prediction, labelled_rows
from trustnet.models.network import Network

Path("imported").touch()


@dataclass
class Share:
    fake: float


class BaseRate(Head):
    state_type = Share
    notes: Path = Path("notes.txt")
    is_opaque: bool = False

    def fit(self, table, labels):
        self._fitted = Share(object() if self.is_opaque else labelled_rows(table, labels)[2].mean(dtype=np.float32))

    def predict(self, table):
        ones = np.ones(len(table))
        return Prediction(self._fitted.fake * ones, ones, pl.Series(dtype=pl.String).clear(len(table)))

    def explain(self, table, towards_fake):
        return pl.repeat("", len(table), eager=True)


class Nothing(FeatureGroup):
    def compute(self, windows, device):
        return FeatureTable(len(windows))


class Unfinished(FeatureGroup):
    pass


class Echo(Network):
    name, settings = "echo", {}

    def forward(self, batch):
        return torch.stack([batch["posts"].sum(1), batch["labels"]], 1)


class EchoFeatures(PredictedFeatures):
    network_type, description = Echo, "echo"
"""


@pytest.fixture(autouse=True)
def outside(tmp_path, monkeypatch):
    (tmp_path / "my_plugins.py").write_text(BLOCKS["python"], encoding="utf-8")
    (tmp_path / "others.py").write_text(OTHERS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("TRUSTNET_PLUGINS", "")
    yield
    forget_plugins()


def forget_plugins():
    """As in a new process."""
    for name in ("my_plugins", "others"):
        sys.modules.pop(name, None)
    Path("imported").unlink(missing_ok=True)


def with_head(**settings):
    head = {"class_path": "others.BaseRate", "init_args": settings}
    return Detector(config={"features": {"profile": None}, "head": {"mine": head}})


def test_the_example_of_the_manual(frames, run, monkeypatch):
    assert len(BLOCKS["python"].splitlines()) < 60
    users = frames["users"].head(60)
    posts = frames["posts"].join(users.slice(1), "user_id", "semi").drop("images")
    for name in ("DATA", "LABELLED", "NEW"):
        Path(name).mkdir()
        users.write_csv(f"{name}/users.csv")
        posts.write_parquet(f"{name}/posts.parquet")
    Path("mine.yaml").write_text(BLOCKS["yaml"], encoding="utf-8")
    for program, *arguments in map(shlex.split, BLOCKS["sh"].splitlines()):
        forget_plugins()
        if program == "export":
            monkeypatch.setenv(*arguments[0].split("="))
        else:
            status, _, notices = run(*arguments)
            assert status == 0, notices
    expected, scores = Detector(config="mine.yaml").fit("LABELLED").score("NEW"), pl.read_csv("scores.csv")
    np.testing.assert_allclose(scores["fake_probability"], expected["fake_probability"], atol=1e-6)
    assert scores["verdict"][0] == "uncertain"  # it has no posts
    Path("runs").rename("gone")
    features = trustnet.load("MODEL").features("NEW")
    assert features["odd_hours"].std() > 0
    assert features["keyword_share"].max() > 0
    assert trustnet.load("MODEL").features({"users": users, "posts": posts.drop("created_at")}).height == 60


def test_fit_takes_a_plugin_feature_group(data, run):
    groups = {"lottery": {"class_path": "my_plugins.Keyword", "init_args": {"word": "抽奖"}}}
    settings = {"path": str(data), "parts": ["posts", "profile"], "save_prepared": "a.safetensors"}
    config = {"model": {"class_path": "my_plugins.HourModule"}, "data": settings | {"feature_groups": groups}}
    Path("fit.yaml").write_text(yaml.safe_dump(config))
    assert run("fit", "--config", "fit.yaml", "--trainer.max_epochs", 1, "--out", "run")[0] == 0
    assert WindowTensors.load(Path("a.safetensors")).profile_columns == ["keyword_share"]


def test_a_network_can_give_vectors_and_sees_no_labels():
    config = {"features": {"echo": {"class_path": "others.EchoFeatures", "init_args": {"checkpoint": "weights"}}}}
    detector = Detector(config=config)
    sys.modules["others"].Echo().weights().save(Path("weights"))
    users = pl.DataFrame({"user_id": list("abc"), "label": ["fake", "fake", "genuine"]})
    posts = pl.DataFrame({"user_id": list("acc"), "text": ["one", "two", "three"]})
    echo = detector.feature_table(detector.read({"users": users, "posts": posts})).vectors["echo"]
    assert (echo.values.tolist(), echo.present.tolist()) == ([[1, -1], [0, 0], [2, -1]], [True, False, True])


@pytest.mark.parametrize("allowed", ["", "other", "others.inner", "my_plugins"])
def test_a_model_folder_causes_no_import(frames, monkeypatch, allowed):
    with_head().fit(frames["users"]).save("model")
    forget_plugins()
    monkeypatch.setenv("TRUSTNET_PLUGINS", allowed)
    with pytest.raises(InputError, match="TRUSTNET_PLUGINS=others"):
        trustnet.load("model")
    assert not Path("imported").exists()


def test_nor_does_a_group_that_is_built_only_later(frames):
    config = {"features": {"profile": None, "unused": {"class_path": "others.Nothing"}}}
    Detector("ucssvm", config).fit(frames["users"]).save("model")
    forget_plugins()
    with pytest.raises(InputError, match="TRUSTNET_PLUGINS=others"):
        trustnet.load("model").features(frames["users"])
    assert not Path("imported").exists()


@pytest.mark.parametrize("way", ["variable", "import"])
def test_an_allowed_head_scores_as_before_saving(frames, way):
    detector = with_head(notes=Path("mine.txt")).fit(frames["users"])
    detector.save("model")
    if way == "variable":
        forget_plugins()
        os.environ["TRUSTNET_PLUGINS"] = "my_plugins, others"
    loaded = trustnet.load("model")
    assert loaded.model.head.notes == Path("mine.txt")
    assert loaded.score(frames["users"]).equals(detector.score(frames["users"]))


def test_a_state_that_cannot_be_stored_is_named(frames):
    with pytest.raises(InputError, match="holds a value of type object"):
        with_head(is_opaque=True, refit_folds=None).fit(frames["users"]).save("model")
    assert not Path("model").exists()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"class_path": "nowhere.Thing"}, "cannot be imported.*PYTHONPATH"),
        ({"class_path": "./others.py:Nothing"}, "write it as module.Class"),
        ({"class_path": "others.Absent"}, "no subclass of FeatureGroup"),
        ({"class_path": "others.BaseRate"}, "no subclass of FeatureGroup"),
        ({"class_path": "pathlib.Path"}, "no subclass of FeatureGroup"),
        ({"class_path": "others.Unfinished"}, "lacks these methods: compute"),
        ({"class_path": "others.Nothing", "init_args": {"size": 1}}, "mine has a bad size"),
        ({"class_path": "others.Nothing", "size": 1}, "bad size.*init_args"),
        (None, "There is no feature group 'mine'.*class_path"),
    ],
)
def test_a_bad_entry_is_named(entry, message):
    with pytest.raises(InputError, match=message):
        Detector(config={"features": {"mine": entry}})
