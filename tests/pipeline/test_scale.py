"""Work that is split, among shards, Ray workers or DDP processes, equals work that is not."""

import os
import signal
import subprocess
import sys

import polars as pl
import pytest
import ray
import torch
from polars.testing import assert_frame_equal

from trustnet import Detector, InputError, read_accounts, synthesize
from trustnet.core.shipped import CONFIGS
from trustnet.data import shards
from trustnet.data.io import files
from trustnet.features.coordination import groups
from trustnet.heads.fused.head import FusedHead
from trustnet.models.weights import Weights
from trustnet.pipeline.distributed import RayCluster

SAME = {"abs_tol": 1e-4, "rel_tol": 0}
FEATURES = {"features": dict.fromkeys(["profile", "timing", "content", "ngrams", "coordination", "attention"])}


@pytest.fixture(scope="module")
def rings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rings")
    synthesize(folder, users=400, posts=8, pictures=10, rings=2)
    posts = pl.read_parquet(folder / "posts.parquet").with_row_index("post_id")
    posts = posts.with_columns(reply_to=pl.col("user_id").shuffle(0))
    pl.concat([posts, posts.head(50)]).sample(fraction=1, shuffle=True, seed=0).write_parquet(folder / "posts.parquet")
    return folder


@pytest.fixture(scope="module")
def local(rings):
    return Detector(config=FEATURES).fit(rings)


@pytest.mark.parametrize("on_disk", [True, False])
def test_shards_change_nothing(local, rings, monkeypatch, caplog, on_disk):
    scores, features = local.score(rings), local.features(rings)
    assert features["coordinated_accounts"].max() > 0
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 2)
    monkeypatch.setattr(shards, "SHARD_ACCOUNTS", 90)
    monkeypatch.setattr(shards, "_POSTS_IN_MEMORY", 1000 if on_disk else 10**6)
    monkeypatch.setattr(files, "_PIECE_ROWS", 700)
    caplog.set_level("INFO")
    assert_frame_equal(local.features(rings), features, **SAME)
    assert f"{read_accounts(rings).posts.height:,} posts" in caplog.messages[1]
    assert "50 repeated posts" in caplog.messages[1]
    assert_frame_equal(Detector(config=FEATURES).fit(rings).score(rings), scores, **SAME)


def test_a_sample_of_the_unlabelled_accounts_does_not_depend_on_their_order(rings, monkeypatch):
    monkeypatch.setattr(FusedHead, "max_unlabelled", 50)
    users = pl.read_csv(rings / "users.csv").with_columns(label=pl.when(pl.int_range(pl.len()) < 40).then("label"))
    first, second, whole = Detector("general").fit(users), Detector("general").fit(users.reverse()), Detector("general")
    monkeypatch.undo()
    assert_frame_equal(first.score(users), second.score(users))
    assert first.training.accounts == 400
    assert first.model.head._fitted.outliers.limit != whole.fit(users).model.head._fitted.outliers.limit


def test_ray_equals_a_local_run_though_workers_are_killed(local, rings, tmp_path):
    scores = local.score(rings)
    spread = Detector(local.model, {"ray": {"workers": 2, "shard_posts": 1000}})

    def dying_once(work, name):
        def dying(*arguments):
            if not (tmp_path / name).exists():
                (tmp_path / name).write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return work(*arguments)

        return dying

    real = RayCluster.map
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(RayCluster, "map", lambda cluster, work, tasks: real(cluster, dying_once(work, "shard"), tasks))
        patch.setattr(groups, "_rings", dying_once(groups._rings, "search"))
        assert_frame_equal(spread.score(rings), scores, **SAME)
    assert os.getpid() not in [int((tmp_path / name).read_text()) for name in ("shard", "search")]
    assert not ray.is_initialized()


def test_a_cluster_elsewhere_needs_a_shared_folder():
    with pytest.raises(InputError, match="a folder that every node sees"):
        Detector(config={"ray": {"address": "auto"}})


def test_two_processes_train_as_one_does(run, data, tmp_path):
    """With every row in one batch, the mean of two processes' gradients is the gradient of one."""
    users = pl.read_csv(data / "users.csv").join(
        pl.read_parquet(data / "posts.parquet").group_by("user_id").len(), "user_id"
    )
    users = users.filter(pl.col("len") > 3).drop("len").sort("user_id").head(40)
    users.write_csv(tmp_path / "users.csv")
    pl.read_parquet(data / "posts.parquet").join(users, "user_id", "semi").write_parquet(tmp_path / "posts.parquet")
    arguments = ["fit", "--config", CONFIGS / "sidn.yaml", "--data.path", tmp_path, "--data.batch_size", 64]
    arguments += ["--data.validation_share", 0.1, "--trainer.accelerator", "cpu", "--trainer.max_epochs"]
    ddp = [*arguments, 5, "--trainer.strategy", "ddp", "--trainer.devices", 2, "--out", tmp_path / "two"]
    subprocess.run([sys.executable, "-m", "trustnet", *map(str, ddp)], check=True)
    assert run(*arguments, 5, "--out", tmp_path / "one")[0] == run(*arguments, 1, "--out", tmp_path / "early")[0] == 0
    one, two, early = (
        torch.cat(
            [
                tensor.flatten().float()
                for _, tensor in sorted(Weights.load(tmp_path / name / "weights", "interval").tensors.items())
            ]
        )
        for name in ("one", "two", "early")
    )
    assert (one - two).abs().mean() < 0.02 * (one - early).abs().mean()
