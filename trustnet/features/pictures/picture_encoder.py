"""Batched and cached encoding of pictures."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from trustnet.core.console import progress
from trustnet.data.batches.decoding import Framing, decode_picture
from trustnet.data.io.picture_files import picture_keys, read_picture
from trustnet.encoding.cache import as_entries, as_vectors
from trustnet.encoding.runner import Runner
from trustnet.features.table import VectorFeature

Crops = dict[Framing, Tensor]

_BATCH_SIZE = {"cpu": 4, "cuda": 256}
_BATCHES_PER_CHUNK = {"cpu": 16, "cuda": 2}  # a chunk is decoded, and cached, in one go
_DECODER_VERSION = 2  # part of the cache's key: raise it when the same weights and precision give other outputs


class PictureEncoder:
    """Decodes each distinct picture once for all networks, and caches their outputs by content.

    Args:
        runners: A network for each role, with a `framing` and a `pictures` method. Equal weights share one pass.
    """

    def __init__(self, runners: Mapping[str, Runner]) -> None:
        self.runners = runners
        distinct = {runner.identity: runner for runner in runners.values()}.values()
        self._caches = {runner: runner.cache(input="picture", decoding=_DECODER_VERSION) for runner in distinct}
        self.decoded = 0

    def encode(self, folder: Path | None, names: Sequence[str]) -> dict[str, VectorFeature]:
        """Return a row for each picture under each role. Unreadable pictures are marked as not present.

        Args:
            folder: The folder that holds the pictures.
            names: Their paths inside it.
        """
        keys = picture_keys(folder, names)
        name_of = {key: name for key, name in zip(keys, names, strict=True) if key}
        vectors = {runner: cache.read(list(name_of)) for runner, cache in self._caches.items()}
        if missing := {runner: lacks for runner, own in vectors.items() if (lacks := name_of.keys() - own.keys())}:
            wanted = set().union(*missing.values())
            for runner, fresh in self._run(
                folder, {key: name for key, name in name_of.items() if key in wanted}, missing
            ):
                self._caches[runner].write(fresh.items())
                vectors[runner] |= fresh
        encoded = {}
        for runner, stored in vectors.items():
            found, rows = as_vectors(stored, keys)
            encoded[runner.identity] = VectorFeature(np.zeros((len(names), rows.shape[1]), np.float32), found)
            encoded[runner.identity].values[found] = rows
        return {role: encoded[runner.identity] for role, runner in self.runners.items()}

    def _run(
        self, folder: Path | None, names: dict[bytes, str], missing: dict[Runner, set[bytes]]
    ) -> Iterator[tuple[Runner, dict[bytes, bytes]]]:
        networks: dict[Runner, Any] = {runner: runner.network for runner in missing}
        framings, device = {network.framing for network in networks.values()}, next(iter(missing)).device
        size = _BATCH_SIZE[device.type]
        with progress("Reading pictures", len(names)) as advance:
            for chunk in _decoded_chunks(folder, names, framings, size * _BATCHES_PER_CHUNK[device.type]):
                self.decoded += len(chunk)
                for runner, network in networks.items():
                    if keys := [key for key in chunk if key in missing[runner]]:
                        pixels = torch.stack([chunk[key][network.framing] for key in keys]).to(device)
                        vectors = torch.cat([runner.run(network.pictures, batch) for batch in pixels.split(size)])
                        yield runner, as_entries(keys, vectors.to("cpu", torch.float16).numpy())
                advance(len(chunk))


def _decoded_chunks(
    folder: Path | None, names: dict[bytes, str], framings: set[Framing], size: int
) -> Iterator[dict[bytes, Crops]]:
    """Decode one chunk ahead of the networks, so that the two overlap and memory stays small."""

    def crops(name: str) -> Crops:
        picture = decode_picture(read_picture(folder, name))
        return {} if picture is None else {framing: framing.apply(picture) for framing in framings}

    keys = list(names)
    waiting: dict[bytes, Future[Crops]] = {}
    with ThreadPoolExecutor(torch.get_num_threads()) as threads:
        for start in range(0, len(keys) + size, size):
            ready, waiting = waiting, {key: threads.submit(crops, names[key]) for key in keys[start : start + size]}
            yield {key: pixels for key, future in ready.items() if (pixels := future.result())}
