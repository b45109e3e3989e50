"""The fast ways to read large files give what the plain ways give."""

import csv
import io
import json
import logging
import multiprocessing
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import loky
import pytest
from exports import EXPORTS, V1, lines, write
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from trustnet import InputError, read_accounts
from trustnet.core.processes import process_map
from trustnet.data.exports import large_lines, reading, uneven_rows
from trustnet.data.io import delimited, json_text, streams
from trustnet.data.io.bad_records import Tally
from trustnet.data.io.records import parse_lines


def as_large(patch):
    patch.setattr(streams, "_BLOCK", 2000)
    patch.setattr(large_lines, "_LARGE_BYTES", 0)
    patch.setattr(large_lines, "_TASK_BYTES", 1)
    patch.setattr(uneven_rows, "_PIECE_BYTES", 1)
    patch.setattr(delimited, "_SMALL_BYTES", 0)


def with_workers(patch):
    as_large(patch)
    patch.setattr(large_lines, "_WORKERS_FROM_BYTES", 0)
    patch.setattr(loky, "cpu_count", lambda: 2)


def tweets(count):
    return [lines(V1[0] | {"id_str": str(number)}).strip() + "\n" for number in range(count)]


@pytest.mark.parametrize("name", [name for name, files in EXPORTS.items() if not name.endswith("txt")])
def test_an_export_reads_the_same_as_a_large_one(tmp_path, monkeypatch, name):
    expected = read_accounts(export := write(tmp_path, EXPORTS[name]))
    as_large(monkeypatch)
    found = read_accounts(export)
    assert_frame_equal(found.users, expected.users)
    assert_frame_equal(found.posts, expected.posts)


def test_workers_name_bad_lines_records_and_cells_by_their_place_in_the_file(tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.WARNING, "trustnet")
    rows = tweets(200)
    rows[50], rows[90] = rows[50][:30] + "\n", '{"id_str": "x", "user": {"id": 1}}\n'
    rows[120] = lines(V1[0] | {"id_str": "y", "created_at": "soon"}).strip() + "\n"
    export = write(tmp_path, {"a.jsonl": "".join(rows)[:-9]})
    expected, messages = read_accounts(export).posts, sorted(caplog.messages)
    assert all(place in caplog.text for place in ("line 51:", "record 90:", "row 120,", "cut off in line 200"))
    caplog.clear()
    with_workers(monkeypatch)
    assert_frame_equal(read_accounts(export).posts, expected)
    assert sorted(caplog.messages) == messages


def test_a_refusal_in_a_worker_reaches_the_user_and_ends_the_workers(tmp_path, monkeypatch):
    with_workers(monkeypatch)
    before = set(multiprocessing.active_children())
    with pytest.raises(InputError, match="over 100 levels deep"):
        read_accounts(write(tmp_path, {"a.jsonl": "".join(tweets(100)) + '{"a":' + "[" * 101 + "\n"}))
    assert set(multiprocessing.active_children()) <= before


def test_workers_run_neither_the_users_script_nor_files_in_its_folder(tmp_path):
    script = """
import loky, trustnet
from trustnet.data.exports import large_lines
large_lines._LARGE_BYTES = large_lines._WORKERS_FROM_BYTES = 0
loky.cpu_count = lambda: 2
print("started", flush=True)
print(trustnet.convert("a.jsonl", "out").posts)
"""
    write(tmp_path, {"a.jsonl": "".join(tweets(30)), "bin/script.py": script, "pickle.py": "print('imported')"})
    run = subprocess.run([sys.executable, "bin/script.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (run.stdout.split(), run.stderr) == (["started", "30"], "")


def test_only_a_few_tasks_are_read_ahead():
    tasks = iter(range(100))
    with process_map(2) as run:
        assert next(run(str, tasks)) == "0"
    assert next(tasks) < 20


def test_a_header_holds_into_the_next_batch(tmp_path, monkeypatch):
    old, new = "\ufeff\ufeffid,正文,原始图片url,日期,uid\n", "\ufeffid,uid,日期,原始图片url,正文\n"
    rows = [old, *(f"{n},早,,2024-01-31,101\n" for n in range(200)), new]
    rows += [f"{n},202,2024-01-31,,晚\n" for n in range(200, 400)]
    as_large(monkeypatch)
    monkeypatch.setattr(reading, "ROWS_AT_ONCE", 50)
    posts = read_accounts(write(tmp_path, {"all.csv": "".join(rows)})).posts
    assert sorted(posts.group_by("user_id", "text").len().rows()) == [("101", "早", 200), ("202", "晚", 200)]


@settings(max_examples=150)
@given(
    st.lists(st.lists(st.text('a,"\n好 ', max_size=6), max_size=5), max_size=20),
    st.text('a,"\n', max_size=10),
    st.integers(4, 60),
)
def test_ragged_rows_against_the_csv_module(tmp_path_factory, rows, tail, size):
    csv.writer(content := io.StringIO(), lineterminator="\n").writerows(rows)
    path, text = tmp_path_factory.mktemp("ragged") / "a.csv", content.getvalue() + tail
    path.write_text(text, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        as_large(patch)
        patch.setattr(streams, "_BLOCK", size)
        patch.setattr(streams, "_encoding", lambda *_: "utf_8")
        found = [row for frame in uneven_rows.joined_cells(path) for row in frame.rows() if row[1]]
    expected = enumerate(map(uneven_rows.CELL_END.join, csv.reader(io.StringIO(text))), 1)
    assert found == [row for row in expected if row[1]]


@given(st.text("a\r\n好😀", max_size=40), st.sampled_from(["utf_8", "gb18030", "utf_16"]), st.integers(4, 9))
def test_blocks_hold_whole_characters_and_line_ends(tmp_path_factory, text, encoding, size):
    (path := tmp_path_factory.mktemp("blocks") / "a.csv").write_bytes(text.encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "_BLOCK", size)
        patch.setattr(streams, "_encoding", lambda *_: encoding)
        assert "".join(map(bytes.decode, streams.blocks(path))) == path.read_text(encoding=encoding)


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(["\\", "ud83d", "\ud83d", "\ude00", "😀", '"', "NaN", "[", "好"])).map("".join),
    st.integers(-(10**30), 10**30) | st.floats(),
)
def test_a_line_against_the_json_module(text, number):
    line = json.dumps({"text": text, "number": number})
    expected = json.loads(line, parse_float=Decimal, parse_constant=lambda _: None)
    expected["text"] = expected["text"].encode(errors="replace").decode()
    assert list(parse_lines(line.encode(), Path(), Tally())) == [(1, expected)]
    assert json.loads(json_text.repaired(line.encode()), parse_float=Decimal) == expected


@given(st.text('\\"[{a', max_size=12), st.sampled_from([99, 100]))
def test_depth_counts_only_brackets_outside_texts(text, depth):
    line = f'{{"text": {json.dumps(text)}, "a": {"[" * depth}{"]" * depth}}}\n'.encode()
    if depth < 100:
        assert len(list(parse_lines(line * 2, Path(), Tally()))) == 2
    else:
        with pytest.raises(InputError, match="levels deep"):
            json_text.check_lines(b"{}\n" + line, Path())
