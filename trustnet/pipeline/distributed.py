"""Shards on many machines, by Ray Data: the `ray` key of a config."""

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
from trustnet.data.shards import SHARD_POSTS


class RayCluster(Settings):
    address: str = "local"  # starts a cluster on this machine; `auto` or `host:port` joins one
    workers: PositiveInt = 2
    cpus_per_worker: PositiveFloat = 1
    gpus_per_worker: NonNegativeFloat = 0
    scratch: Path | None = None  # where the Parquet shards go. Every node must see it
    shard_posts: PositiveInt = SHARD_POSTS

    @model_validator(mode="after")
    def _shares_a_folder(self) -> "RayCluster":
        if self.address != "local" and self.scratch is None:
            raise ValueError("a cluster needs `scratch`, a folder that every node sees")
        return self

    def sharding(self) -> dict[str, Any]:
        return {"scratch": self.scratch or Path(tempfile.gettempdir()), "shard_posts": self.shard_posts}

    def map(self, work: Callable[[Any], Any], tasks: Sequence[Any]) -> list[Any]:
        """Each worker keeps one copy of `work`, and so of its networks. A lost worker's task is run again."""
        with self._connected() as ray:
            rows = [{"number": number, "task": ray.cloudpickle.dumps(task)} for number, task in enumerate(tasks)]
            results = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
                _Worker,
                fn_constructor_args=[work],
                compute=ray.data.ActorPoolStrategy(size=min(self.workers, len(rows))),
                num_cpus=self.cpus_per_worker,
                num_gpus=self.gpus_per_worker,
            )
            done = {row["number"]: ray.cloudpickle.loads(row["result"]) for row in results.iter_rows()}
        if refusal := next((result for result in done.values() if isinstance(result, InputError)), None):
            raise refusal
        return [done[number] for number in range(len(tasks))]

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            import ray
            import ray.data
        except ImportError as error:
            raise InputError("The config names Ray, which is not installed. Run `pip install '.[ray]'`.") from error
        if is_ours := not ray.is_initialized():
            local = {"include_dashboard": False, "num_cpus": self._cpus_for_a_local_cluster()}
            ray.init(self.address, logging_level=logging.ERROR, **(local if self.address == "local" else {}))
            logging.getLogger("ray.data").setLevel(logging.ERROR)
            ray.data.DataContext.get_current().enable_progress_bars = False
        try:
            yield ray
        finally:
            if is_ours:
                ray.shutdown()

    def _cpus_for_a_local_cluster(self) -> int:
        # With fewer, Ray would wait for ever for room for its workers.
        return max(os.cpu_count() or 1, round(self.workers * self.cpus_per_worker + 0.5))


class _Worker:
    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work = work

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        from ray import cloudpickle

        try:
            result = self.work(cloudpickle.loads(row["task"]))
        except InputError as error:  # Ray would wrap its message in a traceback
            result = error
        return {"number": row["number"], "result": cloudpickle.dumps(result)}
