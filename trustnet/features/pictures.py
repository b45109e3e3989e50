"""Pictures through networks: each distinct one read and decoded once, for all of them, and never again."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from trustnet.console import progress
from trustnet.data.images import Framing, decode_picture
from trustnet.data.picture_files import picture_keys, read_picture
from trustnet.features.base import Block
from trustnet.features.runner import Runner

_BATCH_SIZE = {"cpu": 4, "cuda": 256}
_DECODING = 1  # part of the cache's key: raise it when decoding gives other pixels


class PictureEncoder:
    """Each runner's network has a `framing`, and a method `pictures` from bytes to one vector for each."""

    def __init__(self, runners: Sequence[Runner]) -> None:
        self.runners = runners
        self.caches = [runner.cache(input="picture", decoding=_DECODING) for runner in runners]
        self.decoded = 0

    def encode(self, folder: Path | None, names: Sequence[str]) -> list[Block]:
        """For each network, a row for each name. It is not present where the picture cannot be had."""
        with ThreadPoolExecutor(torch.get_num_threads()) as threads:
            keys = picture_keys(folder, names)
            name_of = {key: name for key, name in zip(keys, names, strict=True) if key}
            stored = [cache.read(list(name_of)).keys() for cache in self.caches]
            if missing := [key for key in name_of if not all(key in known for known in stored)]:
                self._run(folder, {key: name_of[key] for key in missing}, [set(known) for known in stored], threads)
        blocks = []
        for cache in self.caches:
            found, vectors = cache.read_vectors(keys)
            values = np.zeros((len(names), vectors.shape[1]), np.float32)
            values[found] = vectors
            blocks.append(Block(values, found))
        return blocks

    def _run(self, folder: Path | None, names: dict[bytes, str], stored: list[set[bytes]], threads: Executor) -> None:
        needed = [index for index, known in enumerate(stored) if not names.keys() <= known]
        with progress("Reading pictures", len(names)) as advance:
            for batch in self._decoded_batches(folder, names, needed, threads):
                self.decoded += len(batch)
                for index in needed:
                    if keys := [key for key in batch if key not in stored[index]]:
                        runner = self.runners[index]
                        network: Any = runner.network
                        with torch.inference_mode():
                            vectors = network.pictures(
                                torch.stack([batch[key][index] for key in keys]).to(runner.device)
                            )
                        self.caches[index].write_vectors(keys, vectors.to("cpu", torch.float16).numpy())
                advance(len(batch))

    def _decoded_batches(
        self, folder: Path | None, names: dict[bytes, str], needed: list[int], threads: Executor
    ) -> Iterator[dict[bytes, dict[int, Tensor]]]:
        """One batch ahead of the networks, so that decoding overlaps with them and memory stays small."""
        framings: dict[int, Any] = {index: self.runners[index].network.framing for index in needed}
        keys, size = list(names), _BATCH_SIZE[self.runners[0].device.type]
        waiting: dict[bytes, Any] = {}
        for start in range(0, len(keys) + size, size):
            ready = waiting
            waiting = {key: threads.submit(_frame, folder, names[key], framings) for key in keys[start : start + size]}
            yield {key: pixels for key, future in ready.items() if (pixels := future.result())}


def _frame(folder: Path | None, name: str, framings: dict[int, Framing]) -> dict[int, Tensor]:
    if (picture := decode_picture(read_picture(folder, name))) is None:
        return {}
    squares = {framing: framing.apply(picture) for framing in set(framings.values())}
    return {index: squares[framing] for index, framing in framings.items()}
