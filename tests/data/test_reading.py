import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from trustnet import InputError, convert, read_accounts
from trustnet.data.io.writing import write_table
from trustnet.data.labels import normalise_labels

USERS = """\
user_id,screen_name,followers,created_at,verified,score,label
007,小明的日记,1200,2020-01-31 08:00:00,true,0.5,genuine
008,转发抽奖机器,3,2021-06-15 20:30:00,false,1.5,fake
"""


def folder_with(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name.replace("_", ".")).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


@pytest.mark.parametrize(
    "content",
    [
        USERS.encode("utf-8-sig"),
        USERS.encode("gb18030"),
        USERS.replace(",", "\t").encode("utf-16"),
        USERS.replace(",", ";").replace("0.5", "0,5").replace("1.5", "1,5").replace("\n", "\r\n"),
        "Export of accounts\n\n" + USERS.replace("fake\n", "fake\n\n,,,,,,\n"),
        USERS.replace("user_id,screen_name,followers", "User ID, screenName ,FOLLOWERS"),
        USERS.replace("1200", '"1,200"').replace("true", "Yes").replace("genuine", "Human").replace("fake", "BOT"),
        USERS.replace("genuine", "ｇｅｎｕｉｎｅ.") + "Total,,1203,,,2,\n",
        USERS.replace("\n008", "\n" + USERS.splitlines()[0] + "\n008"),
        "".join(f"{index},{line}\n" for index, line in zip(["", 0, 1], USERS.splitlines(), strict=True)),
        USERS.replace(
            "user_id,screen_name,followers,created_at,verified", "用户ID,昵称,粉丝数,注册时间,是否认证"
        ).replace("label", "标签"),
    ],
    ids=[
        "bom",
        "gb18030",
        "utf-16",
        "semicolons",
        "title",
        "headers",
        "spellings",
        "footer",
        "header again",
        "pandas index",
        "chinese",
    ],
)
def test_an_ordinary_file_reads_as_a_clean_one(tmp_path, content):
    clean = read_accounts(folder_with(tmp_path / "clean", users_csv=USERS)).users
    assert clean.row(0)[:3] == ("007", "小明的日记", 1200)
    assert_frame_equal(read_accounts(folder_with(tmp_path / "other", users_csv=content)).users, clean)


@pytest.mark.parametrize("suffix", ["tsv", "parquet", "jsonl", "xlsx"])
def test_every_format_gives_the_same_table(tmp_path, suffix):
    clean = read_accounts(folder_with(tmp_path / "clean", users_csv=USERS)).users
    if suffix == "xlsx":
        clean.with_columns(pl.col("created_at").dt.replace_time_zone(None)).write_excel(tmp_path / "users.xlsx")
    else:
        write_table(clean, tmp_path / f"users.{suffix}")
    assert_frame_equal(read_accounts(tmp_path).users, clean)


def test_frames_read_as_files_do(data, frames):
    from_files = read_accounts(data)
    in_pandas = {"users": pd.read_csv(data / "users.csv", index_col="user_id"), "posts": frames["posts"].to_pandas()}
    for given_frames in (frames, in_pandas):
        assert_frame_equal(read_accounts(given_frames).users, from_files.users)
        assert_frame_equal(read_accounts(given_frames).posts, from_files.posts)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "has no users table"),
        ({"users_xls": "x"}, "not in a format"),
        ({"users_csv": ""}, "no user_id column"),
        ({"users_csv": "name,followers\na,1\n"}, "no user_id column"),
        ({"users_csv": "user_id\n"}, "no rows"),
        ({"users_parquet": "not parquet"}, "cannot be read"),
        ({"users_csv": USERS, "users_tsv": USERS}, "Keep one users table"),
        ({"users_csv": "user_id,followers\na,1\n,2\n"}, "row 3: user_id is empty"),
        ({"users_csv": "user_id\na\nb\na\n"}, "duplicate user_id values: a"),
        ({"users_csv": "title\nuser_id,followers\na,1\nb,many\n"}, "row 4, column followers: 'many' is not a count"),
        ({"users_csv": "user_id,created_at\na,01/02/2024\n"}, "day first or month first"),
        ({"users_csv": "user_id,Followers,followers\na,1,2\n"}, "name the same column"),
        ({"users_csv": USERS, "posts_csv": "user_id,text\n009,hi\n"}, "unknown accounts: user_id 009"),
        ({"users_csv": USERS, "posts_csv": "user_id,body\n007,hi\n"}, "at least one of"),
        ({"users_csv": USERS, "posts_csv": "user_id,post_id,text\n007,1,a\n007,1,b\n"}, "duplicate post_id"),
        ({"users_csv": USERS, "follows_csv": "user_id,other\n007,008\n"}, "no follows_id column"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_accounts(folder_with(tmp_path, **files))


def test_rows_with_one_id_or_else_one_content_are_one_post(tmp_path):
    posts = "user_id,post_id,text\n007,1,a\n007,1,a\n007,,b\n007,,b\n007,2,b\n"
    assert sorted(read_accounts(folder_with(tmp_path, users_csv=USERS, posts_csv=posts)).posts["text"]) == [
        "a",
        "b",
        "b",
    ]


def test_bookkeeping_columns_are_not_features():
    users = pl.DataFrame({"user_id": ["a"], "id": [1], "Unnamed: 0": [0], "crawled_at": [1.7e9], "karma": [5]})
    assert read_accounts(users).users.columns == ["user_id", "observed_at", "karma", "label"]


@pytest.mark.parametrize(
    ("labels", "genuine", "expected"),
    [
        (["Human", "BOT", None, "unknown"], None, ["genuine", "fake", None, None]),
        (["0", "1.0"], None, ["genuine", "fake"]),
        (["normal", "Lottery", "spam"], None, ["genuine", "lottery", "fake"]),
        (["0", "1"], "1", ["fake", "genuine"]),
        (["organic", "paid"], "Organic", ["genuine", "paid"]),
    ],
)
def test_label_spellings(labels, genuine, expected):
    assert normalise_labels(pl.Series(labels), genuine).to_list() == expected


@pytest.mark.parametrize("labels", [["a", "b"], ["organic", "bot"], ["0", "1", "2"], ["-1", "1"]])
def test_unclear_labels_are_not_guessed(labels):
    with pytest.raises(InputError, match="--genuine"):
        normalise_labels(pl.Series(labels))


@given(st.lists(st.text("=+-@'a1,\"", min_size=1), min_size=1, unique=True))
def test_written_ids_are_no_formulas_and_read_back(tmp_path_factory, ids):
    folder = tmp_path_factory.mktemp("written")
    write_table(pl.DataFrame({"user_id": ids}), folder / "users.csv")
    assert not pl.read_csv(folder / "users.csv", infer_schema=False)["user_id"].str.contains("^[=+@-]").any()
    assert read_accounts(folder).users["user_id"].to_list() == ids


def test_converting_keeps_one_of_the_rows_that_repeat_without_an_id(tmp_path):
    rows = "7,2024-01-31 18:30,hello,1\n7,2024-01-31 18:30,hello,2\n7,2024-02-01 18:30,hello,0\n"
    (tmp_path / "crawl.csv").write_text(f"user_id,created_at,text,likes\n{rows}")
    assert convert(tmp_path / "crawl.csv", tmp_path / "out").repeats == 1
    assert pl.read_parquet(tmp_path / "out/posts.parquet")["likes"].to_list() == [2, 0]
