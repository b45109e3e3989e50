"""Weights that version 0.1.0 wrote give the outputs that it gave. `released/v1-weights/` holds both."""

import json
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tiny_models
import torch
from safetensors.numpy import load_file, save_file

from trustnet.data.batches.pretrained import Pretrained
from trustnet.data.batches.ragged import Padded
from trustnet.models.consistency.network import ConsistencyScorer
from trustnet.models.domain.network import DomainClassifier
from trustnet.models.forgery.network import ForgeryDetector
from trustnet.models.weights import Weights

STORED = Path(__file__).parent.parent / "released/v1-weights"
TINY = {
    "adapters": (DomainClassifier, tiny_models.bert),
    "top_layers": (DomainClassifier, tiny_models.bert),
    "siglip": (ConsistencyScorer, tiny_models.siglip),
    "chinese_clip": (ConsistencyScorer, tiny_models.chinese_clip),
    "open_clip": (ConsistencyScorer, tiny_models.open_clip_model),
}


def fixed_encoder(make, folder):
    """Each tensor is drawn from its name, so that no library's initialisation can change it."""
    make(folder, "abcdef")
    (path,) = folder.glob("*.safetensors")
    tensors = {
        name: np.asarray(np.random.RandomState(zlib.crc32(name.encode())).normal(0, 0.3, old.shape), old.dtype)
        for name, old in load_file(path).items()
    }
    save_file(tensors, path)
    return str(Pretrained.pin(str(folder)))


@torch.no_grad()
def outputs(network):
    found = []
    if not isinstance(network, ForgeryDetector):
        ids = (
            torch.arange(40)[None] % 9 + 2
            if network.settings.get("library") == "open_clip"
            else torch.arange(2, 11)[None]
        )
        found += network(Padded(ids, ids > 0))[0].tolist()
    if not isinstance(network, DomainClassifier):
        side = network.framing.side
        pixels = np.random.RandomState(0).randint(0, 256, (1, 3, side, side)).astype(np.uint8)
        found += network.pictures(torch.from_numpy(pixels))[0].tolist()
    return found


def expected(name):
    return pytest.approx(json.loads((STORED / "outputs.json").read_text())[name], abs=1e-3)


@pytest.mark.parametrize("name", TINY)
def test_weights_that_a_user_trained(name, tmp_path):
    network, make = TINY[name]
    weights = Weights.load(STORED / name, network.name)
    weights = replace(weights, settings=weights.settings | {"encoder": fixed_encoder(make, tmp_path)})
    assert outputs(network.for_inference(weights)) == expected(name)


@pytest.mark.parametrize(
    ("network", "checkpoint"), [(DomainClassifier, "domain"), (ForgeryDetector, STORED / "forgery")]
)
def test_weights_that_were_shipped(network, checkpoint):
    """Downloads their backbones."""
    assert outputs(network.for_inference(Weights.load(checkpoint, network.name))) == expected(network.name)
