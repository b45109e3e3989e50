"""The choice of a device, here and on Ray's workers. GPUs and Ray are mocked."""

import sys
from unittest.mock import MagicMock

import pytest
import torch

from trustnet import Detector, InputError
from trustnet.core.workers import local_workers
from trustnet.features.behaviour.profile import ProfileFeatures
from trustnet.models.hardware import pick_device
from trustnet.pipeline.distributed import RayCluster


@pytest.fixture
def two_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)


def test_a_gpu_that_does_not_exist_is_refused(two_gpus):
    assert pick_device("cuda:1") == torch.device("cuda", 1)
    with pytest.raises(InputError, match=r"cuda:2 does not exist\. Use cuda:0 or cuda:1"):
        Detector(device="cuda:2")


@pytest.mark.parametrize("name", ["gpu", "cuda:", "cuda:x", "cuda:-1", "cuda:01", "cpu:0"])
def test_a_malformed_device_is_refused(two_gpus, name):
    with pytest.raises(InputError, match="Unknown device"):
        pick_device(name)


@pytest.mark.parametrize(
    ("device", "gpus", "expected"),
    [("cuda:1", 1, "cuda"), ("auto", 0.5, "cuda"), ("auto", 0, "cpu"), ("cpu", 1, "cpu")],
)
def test_workers_use_the_gpu_that_ray_gave_them(two_gpus, frames, monkeypatch, device, gpus, expected):
    used, compute = set(), ProfileFeatures.compute
    monkeypatch.setattr(RayCluster, "map", lambda _, work, tasks: list(map(work, tasks)))
    monkeypatch.setattr(RayCluster, "open_workers", lambda _: local_workers())
    monkeypatch.setattr(ProfileFeatures, "compute", lambda *given: used.add(given[-1]) or compute(*given))
    Detector(config={"ray": {"gpus_per_worker": gpus}}, device=device).features({"users": frames["users"]})
    assert used == {expected}


def test_a_gpu_that_workers_would_not_get_is_refused():
    with pytest.raises(InputError, match="gpus_per_worker"):
        RayCluster().worker_device("cuda")


def test_a_local_cluster_does_not_wait_for_gpus_that_it_lacks(monkeypatch):
    ray = MagicMock(**{"is_initialized.return_value": False, "cluster_resources.return_value": {"GPU": 1.0}})
    monkeypatch.setitem(sys.modules, "ray", ray)
    monkeypatch.setitem(sys.modules, "ray.data", ray.data)
    with pytest.raises(InputError, match="need 2 GPUs, but there are 1"):
        next(RayCluster(workers=2, gpus_per_worker=1).map(str, [0, 1]))
    ray.shutdown.assert_called_once()
