import gzip
import json
from datetime import UTC, datetime

import polars as pl
import pytest
from exports import CRAWLER_JSON, CRAWLER_POSTS, EXPORTS, POSTED, REPOSTED, TEXT, V1, V1_USER, lines, write
from PIL import Image
from polars.testing import assert_frame_equal

import trustnet
from trustnet import InputError, Layout, convert, read_accounts


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_account_times_and_reposts(tmp_path, name):
    export = write(tmp_path / "export", EXPORTS[name])
    convert(export, tmp_path / "out")
    accounts, direct = read_accounts(tmp_path / "out"), read_accounts(export)
    assert accounts.users["user_id"].to_list() == ["u101" if name in ("twibot-22", "twibot nodes") else "101"]
    assert accounts.users.to_dicts()[0].get("followers", 12000) == 12000
    posts = accounts.posts.sort(pl.col("^is_repost$"), "user_id", maintain_order=True)
    assert posts["text"][0] == TEXT
    assert [post.get("is_repost") for post in posts.to_dicts()] == ([None] * 2 if "mediacr" in name else [False, True])
    if name not in ("twibot-20", "twibot nodes"):  # which have no times
        assert posts["created_at"].to_list() == [POSTED, REPOSTED]
    assert posts.to_dicts()[1].get("reposts") in (0, None)
    assert_frame_equal(direct.posts, accounts.posts)
    assert trustnet.load().score(export).height == 1


@pytest.mark.parametrize(("name", "mark"), [("twibot-20", ""), ("twibot-22", "u")])
def test_benchmarks_bring_labels_splits_and_edges(tmp_path, name, mark):
    accounts = read_accounts(write(tmp_path, EXPORTS[name]))
    assert accounts.users.select("label", "fold").row(0) == ("fake", "train")
    assert sorted(accounts.follows.rows()) == [(f"{mark}101", f"{mark}202"), (f"{mark}303", f"{mark}101")]
    assert accounts.summary.unjoined == (name == "twibot-22")


def test_cresci_is_labelled_by_its_folder(tmp_path):
    user = read_accounts(write(tmp_path, EXPORTS["cresci"])).users.to_dicts()[0]
    assert (user["label"], user["following"], user["verified"]) == ("fake", 7, False)
    assert (user["created_at"].year, user["observed_at"]) == (2009, datetime(2024, 2, 14, 10, 54, tzinfo=UTC))


@pytest.mark.parametrize("posts", [{"101.csv": CRAWLER_POSTS}, {"101.json": lines(CRAWLER_JSON)}])
def test_pictures_are_found_and_copied(tmp_path, run, posts):
    names = ["原创微博图片/20240131T_4000000000000001_1.png", "转发微博图片/20200101_77.png"]
    for name in names:
        (path := tmp_path / "export/小明/img" / name).parent.mkdir(parents=True)
        Image.new("RGB", (4, 4)).save(path)
    write(tmp_path / "export/小明", posts)
    assert (
        "1 account, 2 posts, 2 pictures and 0 labels"
        in run("convert", tmp_path / "export", "--out", tmp_path / "out")[2]
    )
    found = read_accounts(tmp_path / "out").posts.sort("is_repost")["images"].to_list()
    assert found == [[f"pictures/小明/img/{name}"] for name in names]
    assert all((tmp_path / "out" / name).is_file() for (name,) in found)


def test_converting_again_leaves_nothing_stale_and_never_replaces_input(tmp_path, run):
    convert(write(tmp_path / "a", EXPORTS["twibot-20"]), tmp_path / "out")
    convert(write(tmp_path / "b", EXPORTS["bluesky"]), tmp_path / "out")
    assert read_accounts(tmp_path / "out").follows.is_empty()
    export = write(tmp_path / "c", EXPORTS["twarc 2 raw"])
    assert run("convert", tmp_path / "out", "--out", tmp_path / "out")[0] == 2
    assert run("convert", export, "--out", tmp_path / "b")[0] == 2
    for data in (export, export / "a.jsonl"):
        assert "take the place of an input" in run("score", data, "--out", export / "a.jsonl")[2]


def test_a_lone_table_of_posts_is_enough_with_a_mapping_and_labels_apart(tmp_path, run):
    table = (
        "Handle;Fans;When;Body\n007;1.2万;01/02/2024 08:00;你好\n007;1.2万;昨天 09:00;再见\n8;3;01/02/2024 08:00;hi\n"
    )
    config = """data:
      posts: {user_id: Handle, text: Body, created_at: When}
      users: {followers: Fans}
      time_zone: Asia/Shanghai
      day_first: true
      crawled_at: 2024-03-01 07:00:00
    """
    write(
        tmp_path,
        {"a.csv.gz": gzip.compress(table.encode("gb18030")), "b.csv": "ID,标签\n007,水军\n9,正常\n", "c.yaml": config},
    )
    arguments = [tmp_path / "a.csv.gz", "--out", tmp_path / "out", "--labels", tmp_path / "b.csv"]
    assert "map it in a --config" in run("convert", *arguments)[2]
    assert "1 row that joined nothing" in run("convert", *arguments, "--config", tmp_path / "c.yaml")[2]
    accounts = read_accounts(tmp_path / "out")
    assert sorted(accounts.users.select("user_id", "followers", "label").rows()) == [
        ("007", 12000, "fake"),
        ("8", 3, None),
    ]
    assert accounts.posts["created_at"].dt.strftime("%F %R").to_list()[:2] == ["2024-02-01 00:00", "2024-02-29 01:00"]


def test_labels_on_the_rows_of_posts_must_agree():
    posts = pl.DataFrame({"user_id": ["a", "a", "b"], "text": "hi", "label": ["bot", None, "human"]})
    assert sorted(read_accounts(posts).users.rows()) == [("a", "fake"), ("b", "genuine")]
    with pytest.raises(InputError, match="account a two different labels"):
        read_accounts(posts.with_columns(pl.col("label").fill_null("human")))


def test_a_mapping_names_our_columns():
    with pytest.raises(InputError, match="posts has no column body"):
        trustnet.Detector(config={"data": {"posts": {"body": "text"}}})
    with pytest.raises(InputError, match="has no column words"):
        read_accounts({"posts": pl.DataFrame({"user_id": ["a"], "text": "hi"})}, layout=Layout(posts={"text": "words"}))


def test_what_python_writes_as_json_is_read(tmp_path):
    tweet = json.dumps(
        V1[0] | {"retweet_count": float("nan"), "extended_tweet": {"full_text": "\\ud83d 😀 cut \ud83d"}}
    )
    assert (
        read_accounts(write(tmp_path, {"a.jsonl": tweet, "config.json": "{ // settings", "b.jsonl": ""})).posts["text"][
            0
        ]
        == "\\ud83d 😀 cut ?"
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", "[" * 100_000, "over 100 levels deep"),
        ("users.jsonl", '{"user_id":' + "[" * 100_000, "over 100 levels deep"),
        ("a.jsonl", lines(V1[0], {"id_str": "3", "user": V1_USER}), "record 2: it has no 'created_at'"),
        ("a.jsonl", lines(V1[0] | {"extended_tweet": {"full_text": "x" * 200_001}}), "row 1, column text: .* 200,000"),
        ("a.jsonl.gz", gzip.compress(lines(*V1).encode())[:-20], "not a whole gzip"),
        ("a.csv", "user_id,created_at\na,5分钟前\n", "row 2, column created_at: .* observed_at column"),
        ("a.csv", "user_id,text\n1.23E+18,hi\n", "row 2, column user_id: .* as text"),
        ("mine.csv", CRAWLER_POSTS, "names no author"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_export_names_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_accounts(write(tmp_path, {name: content}))
