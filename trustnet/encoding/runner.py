"""A network that is loaded only when the cache misses."""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor, nn

from trustnet.core.errors import InputError
from trustnet.core.memory import release_memory
from trustnet.encoding.cache import Cache
from trustnet.models.hardware import Precision, pick_device, pick_dtype, picks_int8
from trustnet.models.inference import prepare_for_inference


class Runner:
    """`identity` must change whenever the weights of what `build` makes do."""

    def __init__(
        self,
        name: str,
        identity: str,
        build: Callable[[], nn.Module],
        device: str = "auto",
        precision: Precision = "auto",
    ) -> None:
        self.name, self.identity, self._build = name, identity, build
        self.device = pick_device(device)
        self.dtype, self.int8 = pick_dtype(self.device, precision), picks_int8(self.device, precision)
        self._parts = 1

    @cached_property
    def network(self) -> nn.Module:
        release_memory()  # loading a tokenizer leaves much garbage
        return prepare_for_inference(self._build(), self.device, self.dtype, self.int8)

    @torch.inference_mode()
    def run(self, forward: Callable[[Tensor], Tensor], batch: Tensor) -> Tensor:
        """After running out of memory, this and every later batch go through in smaller parts."""
        while True:
            try:
                return torch.cat([forward(part) for part in batch.chunk(self._parts)])
            except torch.OutOfMemoryError as error:
                if self._parts >= len(batch):
                    raise InputError(f"{self.device} has no room for {self.name}. Free it, or use the cpu.") from error
                self._parts *= 2
            torch.cuda.empty_cache()

    def cache(self, **preprocessing: object) -> Cache:
        backend, precision = f"torch-{self.device.type}", f"{self.dtype}{'+dynamic-int8' * self.int8}"
        return Cache({"weights": self.identity, "precision": precision, "backend": backend, **preprocessing})
