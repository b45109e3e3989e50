import shutil

import pytest

import trustnet
from trustnet import InputError
from trustnet.core.shipped import GENERAL_MODEL


@pytest.fixture
def downloads(monkeypatch, tmp_path):
    """The calls to a mock of the Hub, which holds the general model as `acme/bots`."""
    calls = []

    def snapshot_download(name, revision, allow_patterns):
        from huggingface_hub.utils import filter_repo_objects

        calls.append((name, revision))
        if name != "acme/bots":
            raise OSError("Repository not found.")
        files = [path.relative_to(GENERAL_MODEL).as_posix() for path in GENERAL_MODEL.rglob("*.*")]
        for file in filter_repo_objects(files, allow_patterns=allow_patterns):
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(GENERAL_MODEL / file, tmp_path / file)
        return str(tmp_path)

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    monkeypatch.chdir(tmp_path)
    return calls


def test_a_model_loads_by_name(downloads, run, frames):
    assert trustnet.load("hf://acme/bots@v1").training.labels == trustnet.load("general").training.labels
    frames["users"].write_csv("users.csv")
    assert run("score", "users.csv", "--model", "hf://acme/bots", "--out", "scores.csv")[0] == 0
    with pytest.raises(InputError, match="acme/typo cannot be downloaded: Repository not found"):
        trustnet.load("hf://acme/typo")
    assert downloads == [("acme/bots", "v1"), ("acme/bots", None), ("acme/typo", None)]


@pytest.mark.parametrize("path", ["modle", "models/mine", "acme/bots", "hf://bots"])
def test_a_mistyped_path_reaches_no_network(downloads, path):
    with pytest.raises(InputError, match="hf://OWNER/NAME"):
        trustnet.load(path)
    assert downloads == []
