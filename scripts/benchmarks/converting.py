"""`convert` on JSON lines and on one large CSV file, beside the time that only parsing them takes."""

import csv
import json
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import merged_crawl, short_tweets, twitter_export, whole_tweets
from benchmarks.measuring import Row, command, scratch_with_empty_cache, timed, times


def large_files(data: Path, scale: float = 1) -> Iterator[Row]:
    with scratch_with_empty_cache() as folder:
        rows = int(300_000 * scale)
        inputs = {
            "JSON lines of whole tweets": twitter_export(whole_tweets(data), scale, folder / "whole.jsonl"),
            "JSON lines of short tweets": twitter_export(short_tweets(data), 0.5 * scale, folder / "short.jsonl"),
            f"a merged weibo-crawler CSV of {rows:,} rows": merged_crawl(data, rows, folder / "merged.csv"),
        }
        for name, path in inputs.items():
            cost, megabytes = command("convert", path, "--out", folder / "out"), path.stat().st_size / 1e6
            with path.open(encoding="utf-8", newline="") as file:
                is_csv = path.suffix == ".csv"
                parsing = timed(deque, csv.reader(file) if is_csv else map(json.loads, file), 0)[1]
            baseline = f"{parsing:.1f} s, only `{'csv.reader' if is_csv else 'json.loads'}`"
            work, rate = f"`convert`, {name}, {megabytes:,.0f} MB", f"{megabytes / cost.seconds:.0f} MB/s"
            yield Row(work, str(cost), baseline, f"{times(cost.seconds, parsing)} the time", rate)
