"""A trained network on disk: `network.json`, `weights.safetensors` and a card."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
import xxhash
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from trustnet.core.errors import InputError
from trustnet.core.shipped import CHECKPOINTS

FORMAT_VERSION = 1
SETTINGS_FILE, TENSORS_FILE = "network.json", "weights.safetensors"


@dataclass(frozen=True)
class Weights:
    network: str
    settings: dict[str, Any]
    tensors: dict[str, Tensor]

    @classmethod
    def load(cls, checkpoint: str | Path, network: str) -> Self:
        """`checkpoint` is the name of shipped weights, or else a folder that `trustnet fit` wrote."""
        is_shipped = checkpoint in [folder.name for folder in CHECKPOINTS.iterdir()]
        folder = CHECKPOINTS / checkpoint if is_shipped else Path(checkpoint)
        try:
            facts = json.loads((folder / SETTINGS_FILE).read_bytes())
            version, stored = facts["format_version"], facts["network"]
            weights = cls(stored, facts["settings"], load((folder / TENSORS_FILE).read_bytes()))
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise InputError(f"{folder} does not hold a trained network: {error}") from error
        if version > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer trustnet. Upgrade trustnet to use it.")
        if stored != network:
            raise InputError(f"{folder} holds the {stored} network, but the {network} network is needed here.")
        return weights

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        facts = {"format_version": FORMAT_VERSION, "network": self.network, "settings": self.settings}
        (folder / SETTINGS_FILE).write_text(json.dumps(facts, indent=2) + "\n")
        (folder / TENSORS_FILE).write_bytes(self._in_half_precision())

    @torch.no_grad()
    def copy_into(self, live: "Weights") -> None:
        """`live` holds the tensors of a network in memory."""
        if differing := [name for name, value in live.settings.items() if self.settings.get(name) != value]:
            raise InputError(f"These {self.network} weights were trained with another {' and '.join(differing)}.")
        if {name: t.shape for name, t in self.tensors.items()} != {name: t.shape for name, t in live.tensors.items()}:
            raise InputError(f"These {self.network} weights do not match their settings. Train them again.")
        for name, tensor in live.tensors.items():
            tensor.copy_(self.tensors[name])

    def digest(self) -> str:
        return xxhash.xxh3_128_hexdigest(json.dumps(self.settings, sort_keys=True).encode() + self._in_half_precision())

    def _in_half_precision(self) -> bytes:
        return save(
            {name: tensor.detach().to("cpu", torch.float16).contiguous() for name, tensor in self.tensors.items()}
        )
