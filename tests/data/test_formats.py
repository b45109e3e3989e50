"""What is particular to each export, on made-up look-alikes."""

import json
from datetime import UTC, datetime

import polars as pl
import pytest
from exports import (
    CRAWLER_JSON,
    CRAWLER_POSTS,
    CRAWLER_USERS,
    EXPORTS,
    POSTED,
    SKY,
    SPIDER_POSTS,
    SPIDER_TEXT,
    STATUS,
    TOOT,
    WEIBO_USER,
    X_TWEET,
    lines,
    script,
    table,
    write,
)
from PIL import Image

from trustnet import InputError, Layout, convert, read_accounts
from trustnet.data.exports import mapped, reading

ISO = "2024-01-31T10:30:00Z"


@pytest.fixture
def read(tmp_path):
    return lambda files, **options: read_accounts(write(tmp_path / "export", files), **options)


def column(frame, name, by="post_id"):
    """A column that is not there is unknown."""
    return [row.get(name) for row in frame.sort(by).to_dicts()]


def test_a_weibo_page_gives_its_authors_and_their_public_posts(read):
    text = (
        '好<span><img alt="[笑]" src="a.png"/></span><a data-url="http://t.cn/x" href="/y"><span>网页链接</span></a>'
        '...<a href="/status/1">全文</a>'
    )
    cards = [
        {"card_group": [{"mblog": STATUS | {"text": text, "pics": [{}, {}]}}, {"user": WEIBO_USER | {"id": 303}}]},
        {"mblog": STATUS | {"id": "2", "visible": {"type": 6}}},
        {"mblog": STATUS | {"id": "3", "user": None}},
        {"mblog": STATUS | {"id": "4", "text": "转", "retweeted_status": {"user": None}}},
    ]
    accounts = read({"a.json": lines({"ok": 1, "data": {"cards": cards}})})
    assert accounts.users.select("user_id", "following", "default_avatar").rows() == [("101", 7, True)]
    assert accounts.posts.select("text", "image_count", "is_repost", "likes").rows() == [
        ("好[笑]http://t.cn/x ...", 2, False, 3),
        ("转", 0, True, 3),
    ]
    assert accounts.summary.skipped == 2


def test_weibo_profiles_are_accounts_and_comments_are_not(tmp_path, run):
    comment = {"id": 9, "rootid": 9, "created_at": ISO, "text": "评论", "user": WEIBO_USER | {"id": 303}}
    files = {
        "info.json": lines({"ok": 1, "data": {"userInfo": WEIBO_USER}}),
        "fans.json": lines({"ok": 1, "users": [{"id": 202, "screen_name": "小红", "friends_count": 5}]}),
        "replies.json": lines({"ok": 1, "data": [comment]}),
    }
    assert "replies.json" in run("convert", write(tmp_path / "export", files), "--out", tmp_path / "out")[2]
    assert sorted(read_accounts(tmp_path / "out").users.select("user_id", "following").rows()) == [
        ("101", 7),
        ("202", 5),
    ]


OLD_HEADER = "id,bid,正文,头条文章url,原始图片url,视频url,位置,日期,工具,点赞数,评论数,转发数,话题,@用户"
WITH_REPOSTS = f"{OLD_HEADER},完整日期,是否原创,源用户id,源用户昵称,源微博id,源微博bid,源微博正文,源微博头条文章url"
FROM_DATE = "2024-01-31T18:30:00,网页,3,2,1,,,2024-01-31 18:30:00"


@pytest.mark.parametrize("header", [OLD_HEADER, WITH_REPOSTS, "id,正文,原始图片url,视频url,位置,日期,工具,点赞数"])
@pytest.mark.parametrize(("videos", "edits"), [(",", ""), (",,", ""), (",,", ",False,0"), (",,,", ",True,2")])
def test_weibo_crawler_rows_are_read_as_written_under_any_header(read, header, videos, edits):
    def cells(number, pictures):
        return f"{number}\t,Aa,你好,,{pictures},{videos},{FROM_DATE}{edits}"

    rows = [header, f"{cells(1, '')},True", f"{cells(2, '')},False,2020202,小红,{cells(77, 'http://a/b.jpg')}"]
    posts = read({"101.csv": "\n".join([*rows, ""])}).posts
    assert posts.select("text", "created_at", "client", "likes").unique().rows() == [("你好", POSTED, "网页", 3)]
    assert posts.select("is_repost", "repost_of", "image_count").rows() == [(False, None, 0), (True, "2020202", 1)]


@pytest.mark.parametrize(("in_header", "in_row"), [("", "浙江,"), ("IP属地,", ""), ("IP属地,", "浙江,"), ("", "")])
def test_weibo_crawler_profiles_are_read_with_or_without_the_added_cell(read, in_header, in_row):
    users = (
        f"用户id,昵称,性别,生日,所在地,{in_header}粉丝数,简介,头像,高清头像,微博等级\n"
        f"101,小明,m,,北京,{in_row}12,http://example.org,http://a/b.gif,http://a/default_avatar_male.gif,4\n"
    )
    found = read({"users.csv": users}).users
    assert found.select("location", "followers", "level", "default_avatar").rows() == [("北京", 12, 4, True)]


@pytest.mark.parametrize(("name", "separator"), [("101.csv", ","), ("101.csv", ";"), ("101.xlsx", None)])
def test_a_crawlers_file_is_read_after_a_spreadsheet_saved_it(tmp_path, name, separator):
    cells = {
        "id": ["1", "2"],
        "正文": "好",
        "原始图片url": "",
        "日期": "2024/1/31 18:30",
        "是否原创": ["TRUE", "FALSE"],
    }
    frame, path = pl.DataFrame(cells), tmp_path / name
    frame.write_csv(path, separator=separator) if separator else frame.write_excel(path)
    assert read_accounts(path).posts.select("created_at", "is_repost").rows() == [(POSTED, False), (POSTED, True)]


def test_a_merged_file_names_its_authors_in_a_column(read):
    merged = "id,正文,原始图片url,日期,uid\n1,好,,2024-01-31,101\n2,好,,2024-01-31,202\n3,好,,2024-01-31,\n"
    accounts = read({"all.csv": merged})
    assert (column(accounts.posts, "user_id"), accounts.summary.skipped) == (["101", "202"], 1)


def test_a_crawl_that_was_stopped_loses_only_its_last_row(read, caplog):
    assert read({"101.csv": CRAWLER_POSTS + '3,Ac,"好'}).posts.height == 2
    assert "101.csv is cut off in row 5" in caplog.text


def test_a_label_added_to_a_mapped_export_is_read(read):
    rows = "message_id,user_id,repost_id,message,timestamp,label\n1,101,,hi,,bot\n2,202,,hi,,\n"
    assert column(read({"a.csv": rows}).users, "label", "user_id") == ["fake", None]


def test_every_file_of_a_crawl_is_read_or_named(tmp_path, run):
    side = {"picked.csv": CRAWLER_POSTS, "小明/comments.csv": "id,text\n1,好\n", "notes.txt": "hi", "weibo.db": b"\0"}
    export = write(tmp_path / "export", EXPORTS["weibo-crawler csv"] | side)
    status, _, notices = run("convert", export, "--out", tmp_path / "out")
    assert (status, [name for name in side if name not in notices]) == (0, [])
    assert ("names no author" in notices, "101.csv" in notices, "users.csv" in notices) == (True, False, False)


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030"])
def test_weibospiders_text_gives_the_profile_and_no_post_twice(read, encoding):
    runs = (SPIDER_TEXT.replace("12000", "5") + SPIDER_TEXT).encode(encoding)
    for files in ({"101.txt": runs}, {"101.csv": SPIDER_POSTS}):
        accounts = read(files)
        assert (accounts.users["followers"].to_list(), accounts.posts.height) == ([12000], 2)


@pytest.mark.parametrize(
    ("name", "pictures"),
    [
        ("weibo-search", ["images/1-2.png", "images/1-10.png"]),
        ("twitter archive", ["data/tweets_media/1-a.png", "data/tweets_media/1-b.png"]),
    ],
)
def test_downloaded_pictures_join_their_post_in_order(tmp_path, run, name, pictures):
    export = write(tmp_path / "export", EXPORTS[name] | dict.fromkeys(pictures, b""))
    for picture in pictures:
        Image.new("RGB", (4, 4)).save(export / picture)
    assert column(read_accounts(export).posts, "images") == [pictures, []]
    assert ".png" not in run("convert", export, "--out", tmp_path / "out")[2]


def test_mediacrawlers_comments_are_posts_only_when_alone(read, tmp_path):
    comment = {"comment_id": 9, "note_id": 1, "content": "评论", "create_date_time": ISO, "creator_hash": "ab"}
    comments = {"comments.jsonl": lines(comment | {"nickname": "小*明"})}
    accounts = read(comments)
    assert (column(accounts.posts, "text"), column(accounts.users, "screen_name", "user_id")) == (["评论"], [None])
    assert column(read(EXPORTS["mediacrawler"]).posts, "post_id") == ["1", "2"]


def test_an_archive_gives_follows_and_nothing_private(read):
    secret = script("tweets", {"tweet": {"id_str": "9", "full_text": "secret", "created_at": ISO}})
    accounts = read(
        EXPORTS["twitter archive"]
        | {"data/deleted-tweets.js": secret, "data/twitter-circle-tweet.js": secret}
        | {"data/follower.js": script("follower", {"follower": {"accountId": "303"}})}
        | {"data/following.js": script("following", {"following": {"accountId": "202"}})}
    )
    assert sorted(accounts.follows.rows()) == [("101", "202"), ("303", "101")]
    assert (column(accounts.posts, "repost_of"), "followers" in accounts.users) == ([None, "202"], False)


def test_zeeschuimer_reads_each_shape_of_a_profile(read):
    legacy = {"screen_name": "ming", "followers_count": 5}
    moved = {"core": {"screen_name": "ming"}, "relationship_counts": {"followers": 5}, "legacy": None}
    whole = {"note_tweet": {"note_tweet_results": {"result": {"text": "all of it"}}}}
    shapes = [
        {"core": {"user_results": {"result": {"legacy": legacy}}}},
        {"core": {"user_results": {"result": moved}}},
        {"user": legacy, "type": "adaptive"},
    ]
    items = (
        whole | shape | {"legacy": X_TWEET["legacy"] | {"user_id_str": str(number)}}
        for number, shape in enumerate(shapes)
    )
    accounts = read({"a.ndjson": lines(*({"source_platform": "twitter.com", "data": item} for item in items))})
    assert accounts.users.select("screen_name", "followers").rows() == [("ming", 5)] * 3
    assert set(accounts.posts["text"]) == {"all of it"}


def test_early_twarc_csv_has_json_in_its_cells(read):
    row = {"id": 1, "author_id": 101, "author.username": "ming", "public_metrics.like_count": 3}
    rows = [
        row | {"id": number, "text": json.dumps("é\nb"), "referenced_tweets": json.dumps([{"type": kind}])}
        for number, kind in enumerate(["quoted", "retweeted"])
    ]
    posts = read({"a.csv": table(*rows)}).posts
    assert posts.select("text", "is_repost", "likes").rows() == [("é\nb", False, 3), ("é\nb", True, None)]


def test_a_hashed_name_is_unknown_and_an_empty_description_is_not(read):
    user = {"userid": "x", "user_screen_name": "a" * 64, "user_profile_description": "", "account_creation_date": ISO}
    users = read({"a.csv": table(user, user | {"userid": "y", "user_screen_name": "ming"})}).users
    assert users.select("screen_name", "description").rows() == [(None, ""), ("ming", "")]


def test_a_node_without_a_post_edge_is_skipped(read):
    files = EXPORTS["twibot nodes"]
    accounts = read(files | {"edge.csv": files["edge.csv"].replace("u101,post,t2\n", "")})
    assert (column(accounts.posts, "image_count"), accounts.summary.skipped) == ([None], 1)


@pytest.mark.parametrize(
    ("claimed", "expected"),
    [
        ("0000-01-01T00:00:00Z", POSTED),
        ("0001-01-01T00:00:00+08:00", POSTED),
        ("1970-01-01T00:00:00Z", POSTED),
        ("2099-01-01T00:00:00Z", POSTED),
        ("yesterday", POSTED),
        ("2012-01-01T09:00:00.000000000+09:00", datetime(2012, 1, 1, tzinfo=UTC)),
    ],
)
def test_an_impossible_bluesky_time_gives_way_to_the_servers(read, claimed, expected):
    post = {"uri": "at://101/p/1", "author": SKY, "record": {"createdAt": claimed}, "indexedAt": ISO}
    assert column(read({"a.json": lines({"posts": [post]})}).posts, "created_at") == [expected]


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        (3, 15, "é https://a.org/long and here"),
        (20, 24, "é a.org/lon... and here https://a.org/long"),
        (1, 15, "é a.org/lon... and here"),
        (3, 99, "é a.org/lon... and here"),
    ],
)
def test_a_bluesky_link_is_restored_from_its_facet(read, start, end, expected):
    facet = {"index": {"byte_start": start, "byte_end": end}, "features": [{"uri": "https://a.org/long"}]}
    record = {"text": "é a.org/lon... and here", "facets": [facet]}
    post = {"uri": "at://101/p/1", "author": SKY, "record": record, "like_count": 3, "py_type": "postView"}
    assert read({"a.jsonl": lines(post)}).posts.select("text", "likes").rows() == [(expected, 3)]


@pytest.mark.parametrize(("key", "edge"), [("followers", ("202", "101")), ("follows", ("101", "202"))])
def test_a_bluesky_list_gives_follows_and_no_counts(read, key, edge):
    accounts = read({"a.json": lines({"subject": SKY, key: [{"did": "202", "handle": "b.org", "indexedAt": ISO}]})})
    assert (accounts.follows.rows(), "followers" in accounts.users) == ([edge], False)
    assert column(accounts.users, "description", "user_id") == [None, ""]


def test_jetstream_names_only_those_who_post_or_follow(read):
    follow = {"collection": "app.bsky.graph.follow", "rkey": "a", "record": {"subject": "101"}}
    events = [
        {"did": "303", "commit": follow},
        {"did": "404", "commit": follow | {"collection": "app.bsky.feed.like"}},
        *({"did": account, "identity": {"handle": f"{account}.org"}} for account in ("101", "505")),
    ]
    accounts = read(EXPORTS["jetstream"] | {"b.jsonl": lines(*(event | {"time_us": 1} for event in events))})
    assert sorted(accounts.users.select("user_id", "screen_name").rows()) == [("101", "101.org"), ("303", None)]
    assert (accounts.follows.rows(), column(accounts.posts, "repost_of")) == ([("303", "101")], [None, "202"])


def toot(number, **changes):
    return TOOT | {"id": str(number), "created_at": ISO, "content": "hi"} | changes


def test_only_public_mastodon_statuses_are_read(read):
    kinds = ["public", "unlisted", "private", "direct", "local"]
    statuses = [toot(number, visibility=kind, content=kind) for number, kind in enumerate(kinds)]
    accounts = read({"a.json": lines([*statuses, toot(9, reblog=statuses[2])])})
    assert (column(accounts.posts, "text"), accounts.summary.skipped) == (kinds[:2], 4)


def test_mastodon_accounts_go_by_url_when_their_ids_clash(read):
    def account(number, name):
        return {"id": number, "acct": name, "username": name, "url": f"https://{name}.example", "followers_count": -1}

    north = read({"a.json": lines([account("1", "a")])}).users
    assert (north["user_id"].to_list(), "followers" in north) == (["1"], False)
    reply = toot(2, account=account("1", "b"), in_reply_to_account_id="7", mentions=[account("7", "a")])
    copies = [toot(number, uri="u", account=account(number, "a")) for number in ("1", "7")]
    accounts = read({"b.json": lines([reply, *copies])})
    assert sorted(accounts.users["user_id"]) == ["https://a.example", "https://b.example"]
    assert column(accounts.posts, "reply_to") == ["https://a.example", None]


def test_blocks_of_markup_become_lines(read):
    content = "<h1>a</h1><blockquote><p>b</p></blockquote><ul><li>c</li><li><del>d</del> &lt;u&gt;</li></ul>"
    assert column(read({"a.json": lines([toot(1, content=content)])}).posts, "text") == ["a\nb\nc\nd <u>"]


def test_reddit_leaves_out_what_was_deleted(read):
    item = {"author": "ming", "created_utc": "1706697000", "id": "a", "score": -2}
    link = item | {"title": "Look", "selftext": "", "is_self": False, "url": "https://example.org"}
    accounts = read({"a.jsonl": lines(item | {"body": "[removed]"}, link, link | {"author": "[deleted]"})})
    assert accounts.posts.select("user_id", "text", "likes").rows() == [
        ("ming", None, 0),
        ("ming", "Look\nhttps://example.org", 0),
    ]


def test_small_files_share_a_piece_and_keep_their_own_names(tmp_path, monkeypatch):
    conform, tables = reading.conform, []
    monkeypatch.setattr(reading, "conform", lambda *args, **kwargs: tables.append(args[1]) or conform(*args, **kwargs))
    files = {f"{number}/{number}.csv": CRAWLER_POSTS for number in range(30)}
    files |= {f"{number}/{number}.json": lines(CRAWLER_JSON) for number in range(30)} | {"users.csv": CRAWLER_USERS}
    assert convert(write(tmp_path / "export", files), tmp_path / "out").posts == 62
    assert len(tables) == 4
    write(
        tmp_path / "export", {f"{number}/{number}.csv": CRAWLER_POSTS.replace(",3,", ",x,") for number in range(7, 9)}
    )
    write(tmp_path / "export", {"9/9.csv": CRAWLER_POSTS.replace(",3,", ",x,") * 9})
    with pytest.raises(InputError, match=r"7\.csv, row 3, column likes"):
        read_accounts(tmp_path / "export")


RULES = {
    "users": {"screen_name": "who", "followers": {"column": "fans", "null_if": "^-"}},
    "posts": {
        "user_id": "who",
        "text": {"column": "body", "replace": {"|": "\n"}, "html": True},
        "is_repost": {"column": "body", "matches": "^RT"},
        "image_count": {"column": "body", "count": "jpg"},
        "likes": {"column": "stars", "unless": "is_repost"},
    },
}


def test_a_users_mapping_computes_columns_over_a_folder_of_files(read):
    days = {
        "monday.csv": "who,fans,body,stars\na,-1,x|&lt; jpg,3\n",
        "tuesday.csv": "who,fans,body,stars\nb,5,RT y,9\n",
    }
    accounts = read(days, layout=Layout(**RULES))
    assert accounts.users.select("screen_name", "followers").rows() == [("a", None), ("b", 5)]
    assert accounts.posts.select("text", "is_repost", "image_count", "likes").rows() == [
        ("x\n< jpg", False, 1, 3),
        ("RT y", True, 0, None),
    ]


@pytest.mark.parametrize(
    ("rule", "message"),
    [({"matches": "("}, "not a regular expression"), ({"unless": "text"}, "names no column"), ({"hmtl": 1}, "hmtl")],
)
def test_a_slip_in_a_rule_is_named(rule, message):
    with pytest.raises(ValueError, match=message):
        Layout(posts={"likes": {"column": "a"} | rule})


def test_a_declared_mapping_reads_the_same_as_a_users_own(read):
    mapping = next(entry.data for entry in mapped.declared() if entry.name == "coordination-network-toolkit")
    recognised, given = (read(EXPORTS["coordination toolkit"], layout=layout) for layout in (None, mapping))
    assert (given.users.to_dicts(), given.posts.to_dicts()) == (
        recognised.users.to_dicts(),
        recognised.posts.to_dicts(),
    )
