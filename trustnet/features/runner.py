"""A network that is loaded only when the cache misses."""

from collections.abc import Callable
from functools import cached_property

from torch import nn

from trustnet.features.cache import Cache
from trustnet.models.hardware import Precision, pick_device, pick_dtype
from trustnet.models.inference import place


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
        self.dtype = pick_dtype(self.device, precision)

    @cached_property
    def network(self) -> nn.Module:
        return place(self._build(), self.device, self.dtype)

    def cache(self, **preprocessing: object) -> Cache:
        backend = f"torch-{self.device.type}"
        return Cache({"weights": self.identity, "precision": str(self.dtype), "backend": backend, **preprocessing})
