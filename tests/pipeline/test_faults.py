"""Runs that break, caches that are damaged, and model folders from strangers."""

import json
import os
import re
import resource
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
import torch
from polars.testing import assert_frame_equal

import trustnet
from trustnet import Detector, InputError
from trustnet.data.batches.pretrained import Pretrained
from trustnet.encoding.cache import Cache, cache_files, content_key
from trustnet.features.pictures.group import ImageFeatures
from trustnet.features.text.text_encoder import TextEncoder
from trustnet.pipeline.model_folder import _own_checksum

# The real command, which sends itself a signal after the nth call of a method.
INTERRUPTED = """
import itertools, os, pkgutil, sys
from trustnet.cli.main import main
owner, name, nth, number, *arguments = sys.argv[1:]
real, calls = getattr(pkgutil.resolve_name(owner), name), itertools.count(1)
def counted(*given):
    result = real(*given)
    if next(calls) == int(nth):
        os.kill(os.getpid(), int(number))
    return result
setattr(pkgutil.resolve_name(owner), name, counted)
sys.exit(main(arguments))
"""


def interrupted(*arguments):
    return subprocess.run([sys.executable, "-c", INTERRUPTED, *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture(scope="module")
def model(tmp_path_factory, tiny_bert, data):
    features = {"profile": None, "semantics": {"encoder": tiny_bert, "precision": "float32"}}
    folder = tmp_path_factory.mktemp("model")
    Detector(config={"features": features}).fit(data).save(folder)
    return folder


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_killed_run_resumes_to_the_same_scores(run, model, data, tmp_path, empty_cache, monkeypatch, number, status):
    (out := tmp_path / "scores.csv").write_text("earlier")
    arguments = ["score", data, "--model", model, "--out", out]
    stopped = interrupted("trustnet.encoding.cache:Cache", "write", 1, int(number), *arguments)
    assert (stopped.returncode, out.read_text(), "Traceback" in stopped.stderr) == (status, "earlier", False)
    encoded, cached = re.search(r"encoded ([\d,]+) texts, and found ([\d,]+) cached", run(*arguments)[2]).groups()
    assert "0" not in (encoded, cached)
    monkeypatch.setenv("TRUSTNET_CACHE", str(tmp_path / "other"))
    assert_frame_equal(pl.read_csv(out), trustnet.load(model).score(data), abs_tol=1e-4)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize(("command", "out"), [("convert", "out"), ("features", "out.csv")])
def test_a_request_to_stop_leaves_no_scratch_copy(data, tmp_path, monkeypatch, number, command, out):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    arguments = [command, data / "posts.parquet", "--out", tmp_path / out]
    stopped = interrupted("pyarrow.parquet:ParquetWriter", "close", 1, int(number), *arguments)
    assert (stopped.returncode, "Traceback" in stopped.stderr) == (128 + number, False)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_reading_leaves_a_programs_own_signal_handler(data):
    earlier = signal.signal(signal.SIGTERM, print)
    trustnet.read_accounts(data)
    assert signal.signal(signal.SIGTERM, earlier) is print


def test_a_kill_between_the_renames_of_a_save_leaves_the_earlier_model(model, data, tmp_path):
    folder = shutil.copytree(model, tmp_path / "model")
    arguments = ["train", data, "--method", "ucssvm", "--out", folder]
    assert interrupted("pathlib:Path", "rename", 1, 9, *arguments).returncode == -9
    assert not folder.exists()
    assert trustnet.load(folder).method.name == "trustnet"


@pytest.mark.parametrize(
    "arguments", [["score", "--out", "a.csv"], ["score", "--out", "a.parquet"], ["convert", "--out", "b"]]
)
def test_a_full_disk_leaves_earlier_results(data, tmp_path, arguments):
    earlier = [tmp_path / "a.csv", tmp_path / "a.parquet", tmp_path / "b" / "CONVERTED.txt"]
    for path in earlier:
        path.parent.mkdir(exist_ok=True)
        path.write_text("earlier")
    done = subprocess.run(
        [sys.executable, "-B", "-m", "trustnet", *arguments, data],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr
    assert {path: path.read_text() for path in tmp_path.rglob("*") if path.is_file()} == dict.fromkeys(
        earlier, "earlier"
    )


@pytest.mark.parametrize("damage", ["entry", "header", "tail"])
def test_a_damaged_cache_is_computed_again(tiny_bert, frames, empty_cache, damage):
    texts = frames["posts"]["text"].unique().sort().head(200).to_list()
    first, second, third = (TextEncoder.mean_pooled(Pretrained.pin(tiny_bert), precision="float32") for _ in range(3))
    vectors, path = first.encode(texts), first.cache.path
    if damage == "entry":
        with sqlite3.connect(path) as database:
            database.execute("UPDATE entries SET value = randomblob(length(value)) WHERE rowid <= 3")
    else:
        path.write_bytes(b"?" * 100 + path.read_bytes()[100:] if damage == "header" else path.read_bytes()[:20_000])
    np.testing.assert_allclose(second.encode(texts), vectors, atol=2e-3)
    third.encode(texts)
    assert (second.encoded, third.encoded) == (3 if damage == "entry" else 200, 0)


def entries(start, count=100):
    return {content_key(str(number)): number.to_bytes(4) * 250 for number in range(start, start + count)}


def test_only_its_owner_can_read_the_cache(empty_cache):
    (exposed := Cache({"exposed": True})).write(entries(0).items())
    exposed.path.chmod(0o644)
    Cache({}).write(entries(0).items())
    assert sorted(stat.S_IMODE(path.stat().st_mode) for path in (empty_cache, *cache_files())) == [0o600, 0o600, 0o700]


def test_the_cache_holds_no_text_of_a_post(dual_encoders, empty_cache):
    posts = ["meet me at the pier", "a long story of the pier. " * 30]
    captioner = ImageFeatures(consistency=dual_encoders["siglip"], forgery=None).readers().pairs.captioner
    captions = captioner(posts)
    assert captions[0] == posts[:1]
    assert captioner(posts) == captions
    assert len(captioner.cache.read(list(map(content_key, posts)))) == 2
    assert not any(b"pier" in path.read_bytes() for path in cache_files())


def test_runs_share_a_cache(empty_cache):
    def work(start):
        for step in range(10):
            Cache({}).write(entries(start + 50 * step).items())
        return Cache({}).read(list(entries(start, 550)))

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(work, range(4))) == [entries(start, 550) for start in range(4)]


def test_the_cache_is_bounded_and_drops_its_oldest_entries(run, empty_cache, monkeypatch):
    monkeypatch.setenv("TRUSTNET_CACHE_LIMIT", "1MB")
    for start in range(0, 3000, 100):
        Cache({}).write(entries(start).items())
    assert 0.5e6 < sum(cache_files().values()) <= 1e6
    assert (Cache({}).read(list(entries(0))), Cache({}).read(list(entries(2900)))) == ({}, entries(2900))
    (empty_cache / "mine.sqlite").write_text("not the cache's")
    assert "holds 0.0 MB" in run("cache", "--trim", "0")[1]
    assert [path.name for path in empty_cache.iterdir()] == ["mine.sqlite"]


def test_a_batch_is_split_after_running_out_of_memory(tiny_bert, frames, empty_cache):
    texts, sizes = frames["posts"]["text"].head(100).to_list(), []
    encoder = TextEncoder.mean_pooled(Pretrained.pin(tiny_bert), precision="float32")

    def small_memory(network, inputs):
        sizes.append(len(inputs[0].values))
        if sizes[-1] > 5:
            raise torch.OutOfMemoryError

    hook = encoder.runner.network.register_forward_pre_hook(small_memory)
    vectors = encoder.encode(texts)
    hook.remove()
    encoder.cache.path.unlink()
    assert max(sizes) > 5
    np.testing.assert_allclose(vectors, encoder.encode(texts), atol=2e-3)


def tampered(model, folder, change):
    """A copy with a changed method, and a checksum to match, as anyone can write one."""
    shutil.copytree(model, folder)
    manifest = json.loads((folder / "trustnet.json").read_text())
    change(manifest["method"])
    del manifest["checksum"]
    (folder / "trustnet.json").write_text(json.dumps(manifest | {"checksum": _own_checksum(manifest)}))
    return folder


def test_a_strangers_model_runs_none_of_its_code(model, tiny_bert, data, tmp_path):
    encoder, trace = shutil.copytree(tiny_bert, tmp_path / "encoder"), tmp_path / "ran"
    (encoder / "own.py").write_text(f"open({str(trace)!r}, 'w')")
    own_code = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (encoder / "config.json").write_text(json.dumps(json.loads((encoder / "config.json").read_text()) | own_code))
    changes = {
        "There is no head": lambda method: method.update(head={"os:system": {"command": f"touch {trace}"}}),
        "no such setting": lambda method: method.update(ray={"address": "auto"}),
        "cannot be loaded": lambda method: method["features"]["semantics"].update(encoder=str(encoder)),
    }
    for number, (message, change) in enumerate(changes.items()):
        with pytest.raises(InputError, match=message):
            trustnet.load(tampered(model, tmp_path / str(number), change)).score(data)
    assert not trace.exists()


def test_an_unreachable_hub_gets_one_message(model, data, tmp_path):
    name = f"nobody/nothing@{'0' * 40}"
    folder = tampered(model, tmp_path / "model", lambda method: method["features"]["semantics"].update(encoder=name))
    command = [sys.executable, "-m", "trustnet", "score", data, "--model", folder, "--out", tmp_path / "a.csv"]
    done = subprocess.run(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}, capture_output=True, text=True)
    assert done.returncode == 2
    assert "The model nobody/nothing cannot be loaded" in done.stderr.splitlines()[-1]
