"""The stored form of a trained network: `network.json` and `weights.safetensors`."""

import json
import re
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
# Parts of tensor names in memory, and as this format stores them.
_STORED_NAMES = {"lora_A.default": "down", "lora_B.default": "up", "copy_move": "echo", "std": "spread"}


def stored_name(name: str) -> str:
    """Return the name under which a tensor is stored.

    Args:
        name: Its key in the network's `state_dict`.
    """
    return re.sub(rf"\b({'|'.join(_STORED_NAMES)})\b", lambda part: _STORED_NAMES[part[0]], name)


@dataclass(frozen=True)
class Weights:
    """The settings and trained tensors of a network.

    Args:
        network: The network's name.
        settings: Its constructor arguments.
        tensors: Its trained tensors, under their stored names.
    """

    network: str
    settings: dict[str, Any]
    tensors: dict[str, Tensor]

    @classmethod
    def load(cls, checkpoint: str | Path, network: str) -> Self:
        """Read stored weights.

        Args:
            checkpoint: The name of shipped weights, or a folder that `trustnet fit` wrote.
            network: The network that they must belong to.
        """
        is_shipped = checkpoint in [folder.name for folder in CHECKPOINTS.iterdir()]
        folder = CHECKPOINTS / checkpoint if is_shipped else Path(checkpoint)
        try:
            metadata = json.loads((folder / SETTINGS_FILE).read_bytes())
            version, stored = metadata["format_version"], metadata["network"]
            weights = cls(stored, metadata["settings"], load((folder / TENSORS_FILE).read_bytes()))
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise InputError(f"{folder} does not hold a trained network: {error}") from error
        if version > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer trustnet. Upgrade trustnet to use it.")
        if stored != network:
            raise InputError(f"{folder} holds the {stored} network, but the {network} network is needed here.")
        return weights

    def save(self, folder: Path) -> None:
        """Write the settings, and the tensors in float16.

        Args:
            folder: Made if it does not exist.
        """
        folder.mkdir(exist_ok=True)
        metadata = {"format_version": FORMAT_VERSION, "network": self.network, "settings": self.settings}
        (folder / SETTINGS_FILE).write_text(json.dumps(metadata, indent=2) + "\n")
        (folder / TENSORS_FILE).write_bytes(self._in_half_precision())

    @torch.no_grad()
    def copy_into(self, live: "Weights") -> None:
        """Copy these tensors into a network, or raise `InputError` if they do not fit it.

        Args:
            live: The result of that network's `weights()`.
        """
        if differing := [name for name, value in live.settings.items() if self.settings.get(name) != value]:
            raise InputError(f"These {self.network} weights were trained with another {' and '.join(differing)}.")
        if {name: t.shape for name, t in self.tensors.items()} != {name: t.shape for name, t in live.tensors.items()}:
            raise InputError(f"These {self.network} weights do not match their settings. Train them again.")
        for name, tensor in live.tensors.items():
            tensor.copy_(self.tensors[name])

    def digest(self) -> str:
        """Return a hash of the settings and the stored tensors."""
        return xxhash.xxh3_128_hexdigest(json.dumps(self.settings, sort_keys=True).encode() + self._in_half_precision())

    def _in_half_precision(self) -> bytes:
        return save(
            {name: tensor.detach().to("cpu", torch.float16).contiguous() for name, tensor in self.tensors.items()}
        )
