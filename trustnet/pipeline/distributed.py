"""Distributed feature extraction with Ray."""

import logging
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from trustnet.core.errors import InputError
from trustnet.core.settings import Settings
from trustnet.core.workers import Workers, scratch_folder
from trustnet.data.shards import SHARD_POSTS


class RayCluster(Settings):
    """The `ray` key of a config.

    Args:
        address: `local` starts a cluster on this machine. `auto` or `host:port` joins one.
        workers: The number of worker processes.
        cpus_per_worker: CPUs that Ray reserves for each.
        gpus_per_worker: GPUs that Ray reserves for each. With 0, workers compute on the CPU.
        scratch: A folder for the shards and for what workers exchange, which every node must see.
        shard_posts: Posts in a shard.
    """

    address: str = "local"
    workers: PositiveInt = 2
    cpus_per_worker: PositiveFloat = 1
    gpus_per_worker: NonNegativeFloat = 0
    scratch: Path | None = None
    shard_posts: PositiveInt = SHARD_POSTS

    @model_validator(mode="after")
    def _shares_a_folder(self) -> "RayCluster":
        if self.address != "local" and self.scratch is None:
            raise ValueError("a cluster needs `scratch`, a folder that every node sees")
        return self

    def sharding(self) -> dict[str, Any]:
        """Return the options that split an input for this cluster."""
        return {"scratch": self.scratch or Path(tempfile.gettempdir()), "shard_posts": self.shard_posts}

    def worker_device(self, device: str) -> str:
        """Return the device on which a worker computes. Ray shows each worker its own GPU as the first.

        Args:
            device: The device that the user named, whose index means nothing on another machine.
        """
        if device.startswith("cuda") and not self.gpus_per_worker:
            raise InputError(f"The device is {device}, but Ray's workers get no GPU. Set ray.gpus_per_worker.")
        return "cuda" if self.gpus_per_worker and device != "cpu" else "cpu"

    @contextmanager
    def open_workers(self) -> Iterator[Workers]:
        """Connect, and yield workers for tasks that keep no state and need no GPU. A lost worker's task runs again."""
        with scratch_folder(self.scratch) as folder, self._connected() as ray:
            remote = ray.remote(num_cpus=self.cpus_per_worker)(_result_or_error)

            def start(work: Callable[[Any], Any], task: Any) -> Callable[[], Any]:
                reference = remote.remote(work, task)
                return lambda: _unless_error(ray.get(reference))

            yield Workers(self.workers, folder, start, is_remote=True)

    def map(self, work: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[Any]:
        """Run tasks on the workers of Ray Data, and yield the results in order. A lost worker's task runs again.

        Args:
            work: Called with each task. Each worker keeps one copy, and so loads its networks once.
            tasks: Picklable inputs.
        """
        with self._connected() as ray:
            rows = [{"number": number, "task": ray.cloudpickle.dumps(task)} for number, task in enumerate(tasks)]
            results = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
                _Worker,
                fn_constructor_args=[work],
                compute=ray.data.ActorPoolStrategy(size=min(self.workers, len(rows))),
                num_cpus=self.cpus_per_worker,
                num_gpus=self.gpus_per_worker,
            )
            finished, done = iter(results.iter_rows()), dict[int, bytes]()
            for number in range(len(tasks)):
                while number not in done:
                    row = next(finished)
                    done[row["number"]] = row["result"]
                yield _unless_error(ray.cloudpickle.loads(done.pop(number)))

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            import ray
            import ray.data
        except ImportError as error:
            raise InputError("The config names Ray, which is not installed. Run `pip install '.[ray]'`.") from error
        if is_ours := not ray.is_initialized():
            # With fewer, Ray would wait for ever for room for its workers.
            cpus = max(os.cpu_count() or 1, round(self.workers * self.cpus_per_worker + 0.5))
            local = {"include_dashboard": False, "num_cpus": cpus}
            ray.init(self.address, logging_level=logging.ERROR, **(local if self.address == "local" else {}))
            logging.getLogger("ray.data").setLevel(logging.ERROR)
            ray.data.DataContext.get_current().enable_progress_bars = False
        try:
            # A cluster elsewhere may still grow. A local one would wait for ever.
            gpus = ray.cluster_resources().get("GPU", 0)
            if is_ours and self.address == "local" and (wanted := self.workers * self.gpus_per_worker) > gpus:
                raise InputError(f"Ray's workers need {wanted:g} GPUs, but there are {gpus:g}. Ask for fewer.")
            yield ray
        finally:
            if is_ours:
                ray.shutdown()


class _Worker:
    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work = work

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        from ray import cloudpickle

        result = _result_or_error(self.work, cloudpickle.loads(row["task"]))
        return {"number": row["number"], "result": cloudpickle.dumps(result)}


def _result_or_error(work: Callable[[Any], Any], task: Any) -> Any:
    try:
        return work(task)
    except InputError as error:  # Ray would wrap its message in a traceback
        return error


def _unless_error(result: Any) -> Any:
    if isinstance(result, InputError):
        raise result
    return result
