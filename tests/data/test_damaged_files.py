"""Bad cells, stray quotes and cut-off ends cost only themselves, and are named."""

import csv
import gzip
import io
import json
import logging
import zipfile
from compression import zstd
from datetime import UTC, datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from trustnet import InputError, read_accounts
from trustnet.data.io import delimited, files, json_text, limits, streams
from trustnet.data.io.records import records

HEADER = ["user_id", "post_id", "likes", "text"]


@pytest.fixture(autouse=True)
def notices(caplog):
    caplog.set_level(logging.INFO, "trustnet")


def rows_of(texts):
    return [[str(70 + number % 2), str(number), str(number % 7), text] for number, text in enumerate(texts)]


def notes(count):
    return rows_of(f"第{number}条 note" for number in range(count))


def joined(rows, separator=",", header=HEADER):
    return "".join(separator.join(row) + "\n" for row in [header, *rows])


def json_lines(rows):
    return "".join(json.dumps(dict(zip(HEADER, row, strict=True)), ensure_ascii=False) + "\n" for row in rows)


def posts_in(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_accounts(folder / name).posts


def in_pieces(patch, size, through_polars=True):
    patch.setattr(streams, "_BLOCK", max(size, 150))
    patch.setattr(files, "_PIECE_BYTES", size)
    patch.setattr(delimited, "_SMALL_BYTES", 0 if through_polars else 1 << 30)


@pytest.mark.parametrize("size", [300, 1 << 20])
def test_bad_cells_are_unknown_and_the_first_is_named(tmp_path, monkeypatch, caplog, size):
    in_pieces(monkeypatch, size)
    rows = notes(200)
    for row in rows[150:160]:
        row[2] = "#VALUE!"
    posts = posts_in(tmp_path, "posts.csv", joined(rows))
    assert posts["likes"].is_null().arg_true().to_list() == list(range(150, 160))
    assert "10 of 200 cells of posts.likes" in caplog.text
    assert "posts.csv, row 152, column likes: '#VALUE!'" in caplog.text
    rows[199][2] = "many"
    with pytest.raises(InputError, match=r"row 152, column likes: .* 11 of 200 .* limit of 5%"):
        posts_in(tmp_path, "posts.csv", joined(rows))


def test_a_short_file_counts_towards_the_whole_input(tmp_path):
    (tmp_path / "posts.csv").write_text(joined(notes(3000)))
    (tmp_path / "posts_2.csv").write_text(joined([["70", "a", "many", "hi"]]))
    assert read_accounts(tmp_path).posts.height == 3001
    (tmp_path / "posts_2.csv").write_text(joined([["70", f"a{number}", "many", "hi"] for number in range(100)]))
    with pytest.raises(InputError, match=r"posts_2\.csv, row 2"):
        read_accounts(tmp_path)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        (",a,1,hi", "row 12: user_id is empty"),
        ("#REF!,a,1,hi", "row 12, column user_id"),
        ("70,a,1,hi, there", "row 12: it has 5 cells"),
        ("the rest of a text", "row 12, column user_id"),
    ],
)
def test_a_broken_row_is_left_out(tmp_path, caplog, line, named):
    rows = notes(40)
    posts = posts_in(tmp_path, "posts.csv", joined([*rows[:10], [line], *rows[10:]]))
    assert posts["text"].to_list() == [row[3] for row in rows]
    assert named in caplog.text


def test_a_lost_profile_does_not_cost_the_posts(tmp_path):
    (tmp_path / "users.csv").write_text("user_id,followers,following\n70,1,2\n71,3")
    (tmp_path / "posts.csv").write_text(joined(notes(4)))
    accounts = read_accounts(tmp_path)
    assert (accounts.users["followers"].to_list(), accounts.posts.height) == ([1, None], 4)


@pytest.mark.parametrize("name", ["posts.jsonl", "posts.json", "posts.csv"])
@given(cut=st.integers(3, 19), count=st.integers(2, 5))
def test_a_cut_off_end_costs_only_its_row(tmp_path_factory, name, cut, count):
    rows = rows_of(["早上好"] * count + ["一条很长很长的消息"])
    content = {
        "posts.jsonl": json_lines(rows),
        "posts.json": "[" + json_lines(rows).replace("\n", ",\n", count),
        "posts.csv": joined([[*row[:3], f'"{row[3]}\n"'] for row in rows]),
    }[name]
    posts = posts_in(tmp_path_factory.mktemp("cut"), name, content.encode()[:-cut])
    assert posts["text"].to_list() == ["早上好"] * count


def test_broken_json_lines_are_named(tmp_path, caplog):
    lines = json_lines(rows_of([":-[ {"] * 200)).splitlines(keepends=True)
    lines[4] = lines[4][:-8] + "\n"
    lines[20] = lines[20].rstrip()
    assert posts_in(tmp_path, "posts.jsonl", "".join(lines)[:-9]).height == 198
    assert "line 5: " in caplog.text
    assert "cut off in line 199" in caplog.text
    with pytest.raises(InputError, match=r"line 5: .* is not JSON"):
        posts_in(tmp_path, "posts.jsonl", "".join(lines[:7]))


def test_a_document_with_a_record_on_each_line_is_one_document(tmp_path):
    (tmp_path / "a.json").write_text('{"feed": [\n{"a": 1},\n{"a": 2},\n{"a": 3}\n]}')
    assert list(records(tmp_path / "a.json", "feed.item.a")) == [1, 2, 3]


def test_a_damaged_character_does_not_garble_the_file(tmp_path, caplog):
    texts = posts_in(tmp_path, "posts.csv", joined(notes(40)).encode().replace("9条".encode(), b"9\xe6\x9d", 1))["text"]
    assert texts[8:11].to_list() == ["第8条 note", "第9\ufffd note", "第10条 note"]
    assert "line 11" in caplog.text


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(['"Back soon', '27"', 'a "b" c', '"a" b', "plain", '"', '""x']), min_size=2, max_size=30),
    st.sampled_from(["\t", ","]),
    st.booleans(),
)
def test_stray_quotes_swallow_no_rows(tmp_path_factory, texts, separator, through_polars):
    with pytest.MonkeyPatch.context() as patch:
        in_pieces(patch, 1 << 20, through_polars)
        posts = posts_in(tmp_path_factory.mktemp("stray"), "posts.tsv", joined(rows_of(texts), separator))
    assert posts["text"].to_list() == texts


@pytest.mark.parametrize(
    ("cell", "text"), [(r'"say \"hi\", ok"', 'say "hi", ok'), ('"say "hi" to a, b"', 'say "hi" to a, b')]
)
def test_other_ways_to_quote(tmp_path, cell, text):
    assert posts_in(tmp_path, "posts.csv", joined(rows_of([cell, "x"])))["text"].to_list() == [text, "x"]


@settings(max_examples=150)
@given(
    st.lists(st.text('ab,;"\n\\[{好😀 ', max_size=30).map(str.strip), min_size=1, max_size=30),
    st.sampled_from(["csv", "tsv", "jsonl", "json"]),
    st.integers(1, 400),
    st.booleans(),
)
def test_posts_survive_the_round_trip_wherever_the_file_is_cut(tmp_path_factory, texts, suffix, size, through_polars):
    rows, content = rows_of(texts), io.StringIO()
    if suffix.startswith("json"):
        content.write(json_lines(rows) if suffix == "jsonl" else f"[{','.join(json_lines(rows).splitlines())}]")
    else:
        csv.writer(content, "excel" if suffix == "csv" else "excel-tab").writerows([HEADER, *rows])
    with pytest.MonkeyPatch.context() as patch:
        in_pieces(patch, size, through_polars)
        posts = posts_in(tmp_path_factory.mktemp("round"), f"posts.{suffix}", content.getvalue())
    assert posts["text"].to_list() == texts


@pytest.mark.parametrize("clear", [0, 59])
@pytest.mark.parametrize(("date", "month"), [("25/01/2024", 3), ("01/25/2024", 2)])
def test_one_date_anywhere_settles_its_whole_column(tmp_path, monkeypatch, clear, date, month):
    in_pieces(monkeypatch, 200)
    rows = [[str(number), date if number == clear else "02/03/2024"] for number in range(60)]
    times = posts_in(tmp_path, "posts.csv", joined(rows, header=["user_id", "created_at"]))["created_at"]
    assert sorted(times.dt.month()) == [1] + [month] * 59


def test_a_column_is_never_read_in_both_orders(tmp_path, monkeypatch):
    in_pieces(monkeypatch, 200)
    rows = [["70", "25/01/2024"]] * 40 + [["70", "01/25/2024"]] * 30
    with pytest.raises(InputError, match="row 42, column created_at"):
        posts_in(tmp_path, "posts.csv", joined(rows, header=["user_id", "created_at"]))


def test_another_part_of_the_table_settles_the_order(tmp_path):
    for name, date in {"posts_1.csv": "02/03/2024", "posts_2.csv": "25/03/2024"}.items():
        (tmp_path / name).write_text(f"user_id,created_at\n70,{date}\n")
    assert read_accounts(tmp_path).posts["created_at"].min() == datetime(2024, 3, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("ids", "is_rounded"),
    [
        (["7", 1294030000000010000], True),
        ([4848892367613570, 4848892367613580], True),
        ([4848892367613570, 4848892367613571], False),
        (["1294030000000009984", 7], False),
    ],
)
def test_only_ids_that_excel_rounded_are_refused(tmp_path, ids, is_rounded):
    with xlsxwriter.Workbook(tmp_path / "users.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["user_id", *ids])
    if is_rounded:
        with pytest.raises(InputError, match=r"column user_id: .* rounded"):
            read_accounts(tmp_path)
    else:
        assert read_accounts(tmp_path).users["user_id"].to_list() == list(map(str, ids))


def test_error_values_in_a_workbook_are_named(tmp_path, caplog):
    with xlsxwriter.Workbook(tmp_path / "users.xlsx") as book:
        (sheet := book.add_worksheet()).write_column(0, 0, ["user_id", "a", "b"])
        sheet.write_column(0, 1, ["followers", 1])
        sheet.write_formula(2, 1, "=1/0", None, "#DIV/0!")
    assert read_accounts(tmp_path).users["followers"].to_list() == [1, None]
    assert "row 3, column followers" in caplog.text


@pytest.mark.parametrize(("name", "write"), [("dump_2021.03.zst", json_lines), ("posts.csv.zst", joined)])
def test_zstd_with_a_long_window(tmp_path, name, write):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    packed = packer.compress(write(notes(5)).encode()) + packer.flush()
    assert posts_in(tmp_path, name, packed).height == 5
    with pytest.raises(InputError, match="not a whole zstd file"):
        posts_in(tmp_path, name, packed[:-5])


def test_sizes_past_the_limits_are_refused(tmp_path, monkeypatch):
    for module in (streams, json_text, delimited):
        monkeypatch.setattr(module, "MAX_RECORD_BYTES", 2 << 20)
    monkeypatch.setattr(files, "_PIECE_BYTES", 1000)
    monkeypatch.setattr(limits, "_ALWAYS_EXPANDED", 4 << 20)
    with zipfile.ZipFile(workbook := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(8 << 20))
    long_rows = b"user_id,text\n" + (b"a," + b" " * 9999 + b"\n") * 900
    for name, content, message in [
        ("a.csv", 'user_id,text\na,"' + "x\n" * (2 << 20), "line or record"),
        ("b.json", '{"text": "' + "x " * (2 << 20), "line or record"),
        ("c.csv.gz", gzip.compress(long_rows), "unpacks"),
        ("d.csv.zst", zstd.compress(long_rows), "unpacks"),
        ("users.xlsx", workbook.getvalue(), "unpacks"),
    ]:
        with pytest.raises(InputError, match=message):
            posts_in(tmp_path, name, content)


def test_too_many_extra_columns_are_refused():
    with pytest.raises(InputError, match="over 1,000 extra columns"):
        read_accounts(pl.DataFrame({"user_id": ["a"]} | {f"x{number}": [1] for number in range(1001)}))


def test_escape_codes_never_reach_the_terminal(tmp_path, run):
    code = "\x1b]0;title\x07\x9b2J"
    (tmp_path / "users.csv").write_text(f"user_id,note{code},label\na,x,human\nb,y,paid{code}\n")
    (tmp_path / f"{code}.md").touch()
    said = run("convert", tmp_path, "--out", tmp_path / "out")[2]
    assert said.count(r"\x1b]0;title\x07") == 3
    (tmp_path / "users.csv").write_text("user_id\n" + f"a{code}\n" * 2)
    with pytest.raises(InputError) as refusal:
        read_accounts(tmp_path)
    assert not set(said + str(refusal.value)) & set("\x1b\x07\x9b")
