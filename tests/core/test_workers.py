import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustnet import InputError
from trustnet.core.runs import runs
from trustnet.core.workers import local_workers


@given(st.lists(st.integers(0, 30)), st.integers(1, 50))
def test_runs_hold_each_row_once_and_stay_near_the_limit(sizes, limit):
    found = [sizes[rows] for rows in runs(np.array(sizes, int), limit)]
    assert [size for run in found for size in run] == sizes
    assert all(sum(run[1:]) < limit for run in found)


@pytest.mark.parametrize("threads", [1, 3])
def test_results_come_in_order_and_few_tasks_run_ahead(monkeypatch, threads):
    monkeypatch.setattr(pl, "thread_pool_size", lambda: threads)
    tasks = iter(range(20))
    with local_workers() as workers:
        results = workers.map(lambda task: -task, tasks)
        assert [next(results) for _ in range(5)] == [0, -1, -2, -3, -4]
        assert next(tasks) <= 5 + threads


def test_an_error_in_a_thread_reaches_the_caller_and_leaves_no_files(monkeypatch, tmp_path):
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 2)

    def fail(path):
        path.write_text("a post")
        raise InputError("bad input")

    with pytest.raises(InputError, match="bad input"), local_workers(tmp_path) as workers:
        list(workers.map(fail, (workers.scratch / str(number) for number in range(9))))
    assert list(tmp_path.iterdir()) == []
