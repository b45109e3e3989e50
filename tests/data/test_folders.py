"""Every file of a folder is read or named, and none of the user's is replaced."""

import logging

import polars as pl
import pytest
from PIL import Image

from trustnet import InputError, convert, read_accounts

USERS = "user_id,followers\n70,1\n71,2\n"


def post(text):
    return f"user_id,text\n70,{text}\n"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(params=["directly", "converted"])
def read(request, tmp_path_factory, caplog):
    caplog.set_level(logging.INFO, "trustnet")

    def converted(folder):
        convert(folder, out := tmp_path_factory.mktemp("out"))
        return read_accounts(out)

    return read_accounts if request.param == "directly" else converted


def test_each_part_of_a_table_is_read(tmp_path, read):
    parts = ["posts.csv", "posts_2.csv", "Posts (1).csv", "tweets.csv", "posts_march.csv", "posts/part-0.csv"]
    write(tmp_path, {name: post(name) for name in parts} | {"users.csv": USERS, "users-2.csv": "user_id\n72\n"})
    accounts = read(tmp_path)
    assert sorted(accounts.posts["text"]) == sorted(parts)
    assert sorted(accounts.users["user_id"]) == ["70", "71", "72"]


def test_each_other_file_is_named(tmp_path, read, caplog):
    others = {
        "comments.csv": post("a"),
        "tweets.csv": "text\nb\n",
        "old/posts.csv": post("c"),
        "more.zip": "",
        "a.txt": "",
    }
    assert read(write(tmp_path, others | {"users.csv": USERS, "posts.csv": post("d")})).posts["text"].to_list() == ["d"]
    assert [name for name in others if name not in caplog.text] == []


def test_many_other_files_are_counted(tmp_path, read, caplog):
    read(write(tmp_path, {f"videos/{number}.mp4": "" for number in range(40)} | {"users.csv": USERS, "z.csv": "a\n"}))
    assert ": z.csv, videos/0.mp4" in caplog.text
    assert "11 more .mp4 files" in caplog.text


def test_posts_in_files_of_any_name(tmp_path, read):
    assert read(write(tmp_path, {"march.csv": post("a"), "april.csv": post("b")})).posts.height == 2


def test_a_table_of_posts_is_not_taken_for_users(tmp_path, read):
    rows = "".join(f"70,ann,2024-03-0{day},words {day}\n" for day in range(1, 4))
    assert read(write(tmp_path, {"a.csv": "user_id,username,created_at,said\n" + rows})).posts.height == 3
    with pytest.raises(InputError, match="several rows for each account"):
        read(write(tmp_path, {"a.csv": "user_id,username,day,said\n" + rows}))


@pytest.mark.parametrize("name", ["users.csv", "accounts.csv"])
def test_posts_under_the_name_of_users(tmp_path, read, name):
    accounts = read(write(tmp_path, {name: "user_id,followers,text\n70,5,a\n70,5,b\n"}))
    assert (accounts.users["followers"].to_list(), accounts.posts.height) == ([5], 2)


@pytest.mark.parametrize("name", ["posts_2.csv", "tweets.csv", "posts_march.csv", "posts/0.csv"])
def test_a_result_never_replaces_a_part(tmp_path, run, name):
    write(tmp_path, {"users.csv": USERS, "posts.csv": post("a"), name: post("b")})
    assert "take the place of an input" in run("groups", tmp_path, "--out", tmp_path / name)[2]


@pytest.fixture
def export(tmp_path):
    folder = write(tmp_path / "export", {"posts.csv": "user_id,text,images\n70,hi,a.png\n"})
    Image.new("RGB", (2, 2)).save(folder / "a.png")
    convert(folder, tmp_path / "out")
    return folder


def test_converting_again_keeps_what_the_user_added(tmp_path, export):
    mine = {"pictures/mine.png": "1", "follows.parquet": "2", "labels.csv": "user_id,label\n70,bot\n"}
    out = write(tmp_path / "out", mine)
    for _ in range(2):
        convert(write(export, {"posts.csv": post("bye")}), out, labels=out / "labels.csv")
    assert {name: (out / name).read_text() for name in mine} == mine
    assert not (out / "pictures/a.png").exists()


@pytest.mark.parametrize("name", ["users.parquet", "pictures/a.png"])
def test_a_file_that_the_user_changed_is_not_replaced(tmp_path, export, name):
    before = contents(write(tmp_path / "out", {name: "edited"}))
    with pytest.raises(InputError, match="not as convert wrote it"):
        convert(export, tmp_path / "out")
    assert contents(tmp_path / "out") == before


def test_the_labels_are_not_replaced(tmp_path, export):
    convert(export, tmp_path / "out", write(tmp_path, {"a.csv": "user_id,label\n70,bot\n"}) / "a.csv")
    with pytest.raises(InputError, match="place of the labels"):
        convert(export, tmp_path / "out", tmp_path / "out/users.parquet")
    assert pl.read_parquet(tmp_path / "out/users.parquet")["label"].to_list() == ["bot"]
