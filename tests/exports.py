"""Made-up look-alikes of each export. Every one holds the account 101 with a post at POSTED and a repost after it."""

import csv
import io
import json
from datetime import UTC, datetime

POSTED, REPOSTED = datetime(2024, 1, 31, 10, 30, tzinfo=UTC), datetime(2024, 1, 31, 11, 0, tzinfo=UTC)
TEXT = "今天 <天气> & 心情"
HTML = "今天 &lt;天气&gt; &amp; 心情"
URLS = "https://example.org/a.jpg,https://example.org/b.jpg"


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def table(*rows):
    writer = csv.DictWriter(text := io.StringIO(), list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def script(name, *records):
    return f"window.YTD.{name}.part0 = {json.dumps(records, indent=2)}"


CRAWLER_USERS = """\ufeff用户id,昵称,性别,注册时间,微博数,粉丝数,关注数,简介,高清头像,微博等级,会员等级,是否认证
2024-02-01 01:06:53
101,小明,m,,9,1.2万,7,,https://example.org/me.jpg,0,3,False
"""
CRAWLER_POSTS = f"""\ufeff\
id,bid,正文,原始图片url,日期,工具,点赞数,评论数,转发数,完整日期,是否原创,源用户id,源微博id,源微博正文
2024-02-01 01:06:58
"4000000000000001\t",Aa,{HTML},"{URLS}",2024-01-31T18:30:00,网页,3,0,0,2024-01-31 18:30:00,True
4000000000000002,Ab,"转发<br />微博",,2024-01-31T19:00:00,网页,0,0,0,2024-01-31 19:00:00,False,202,77,原文
"""
CRAWLER_JSON = {
    "user": {"id": "101", "screen_name": "小明", "followers_count": 12000, "follow_count": 7, "urank": 4},
    "weibo": [
        {"id": 4000000000000001, "text": HTML, "created_at": "2024-01-31", "full_created_at": "2024-01-31 18:30:00"},
        {
            "id": 4000000000000002,
            "text": "转",
            "created_at": "2024-01-31T19:00:00",
            "retweet": {"user_id": 202, "id": 77},
        },
    ],
}
SPIDER_HEADER = (
    "\ufeff微博id,微博正文,原始图片url,被转发微博原始图片url,是否为原创微博,发布时间,发布工具,点赞数,转发数,评论数\n"
)
SPIDER_POSTS = f"""{SPIDER_HEADER}Aa,{TEXT},无,无,True,2024-01-31 18:30,无,3,0,0
{SPIDER_HEADER}Ab,"好
原始用户: 小红
转发内容: 原文",无,无,False,2024-01-31 19:00,无,0,0,0
"""
SPIDER_JSON = {
    "user": {"id": "101", "nickname": "小明", "weibo_num": 9, "following": 7, "followers": 12000},
    "weibo": [
        {"id": "Aa", "content": TEXT, "publish_time": "2024-01-31 18:30", "publish_tool": "无", "up_num": 3},
        {
            "id": "Ab",
            "content": "好\n原始用户: 小红\n转发内容: 原文",
            "publish_time": "2024-01-31 19:00",
            "original": False,
        },
    ],
}
SEARCH = f"""\ufeffid,bid,user_id,用户昵称,微博正文,转发数,评论数,点赞数,发布时间,发布工具,微博图片url,retweet_id
1,Aa,101,小明,{TEXT},0,0,3,2024-01-31 18:30,,,
2,Ab,101,小明,转,0,0,0,2024-01-31 19:00,,,77
"""
NGHUYONG = lines(
    {"_id": "1", "mblogid": "Aa", "created_at": "2024-01-31 18:30:00", "content": TEXT, "is_retweet": False}
    | {"url": "https://weibo.com/101/Aa"},
    {"_id": "2", "mblogid": "Ab", "created_at": "5分钟前", "crawl_time": int(REPOSTED.timestamp()) + 300}
    | {"content": "转", "is_retweet": True, "user": {"_id": "101", "nick_name": "小明"}},
    {"follower_id": "101", "fan_info": {"_id": "101", "nick_name": "小明", "followers_count": 12000}},
)
V1_USER = {"id": 101, "id_str": "101", "screen_name": "ming", "followers_count": 12000, "friends_count": 7}
V1 = [
    {"id_str": "1", "created_at": "Wed Jan 31 10:30:00 +0000 2024", "text": "今天…", "user": V1_USER}
    | {"extended_tweet": {"full_text": HTML}, "source": '<a href="https://example.org">Web</a>'},
    {"delete": {"status": {"id_str": "9"}}},
    {"id_str": "2", "created_at": "Wed Jan 31 11:00:00 +0000 2024", "full_text": "RT @hong: hi", "user": V1_USER}
    | {"retweeted_status": {"user": {"id_str": "202"}}, "retweet_count": 500},
]
V2_USER = {"id": "101", "username": "ming", "public_metrics": {"followers_count": 12000, "following_count": 7}}
V2 = [
    {"id": "1", "author_id": "101", "created_at": "2024-01-31T10:30:00.000Z", "text": HTML, "public_metrics": {}},
    {"id": "2", "author_id": "101", "created_at": "2024-01-31T11:00:00.000Z", "text": "hi", "public_metrics": {}}
    | {"referenced_tweets": [{"type": "retweeted", "id": "77"}]},
]
TWIBOT_20 = {
    "ID": "101",
    "profile": {
        "id": "101 ",
        "screen_name": "ming ",
        "followers_count": "12000 ",
        "url": "None ",
        "verified": "False ",
    },
    "tweet": [HTML, "RT @hong: hi"],
    "neighbor": {"following": ["202"], "follower": ["303"]},
    "label": "1",
}
CRESCI_USERS = """\
id,screen_name,statuses_count,followers_count,friends_count,geo_enabled,verified,following,created_at,updated
101,ming,9,12000,7,1,NULL,,1234567890123L,14-02-2024 10.54
"""
CRESCI_TWEETS = f"""\
id,text,source,user_id,in_reply_to_user_id,retweeted_status_id,retweet_count,created_at
1,{HTML},web,101,0,0,3,Wed Jan 31 10:30:00 +0000 2024
2,RT @hong: hi,web,101,0,77,500,Wed Jan 31 11:00:00 +0000 2024
"""
TOOT = {"account": {"id": "101", "username": "ming", "followers_count": 12000}, "visibility": "public"}
MASTODON = [
    TOOT | {"id": "1", "created_at": "2024-01-31T10:30:00.000Z", "content": f"<p>{HTML}</p>", "reblog": None},
    TOOT | {"id": "2", "created_at": "2024-01-31T11:00:00Z", "content": "", "reblog": {"account": {"id": "202"}}},
]
PUBLIC = {"actor": "101", "to": ["https://www.w3.org/ns/activitystreams#Public"]}
OUTBOX = [
    PUBLIC | {"id": "1", "type": "Create", "published": "2024-01-31T10:30:00Z", "object": {"content": HTML}},
    PUBLIC | {"id": "2", "type": "Announce", "published": "2024-01-31T11:00:00Z", "object": "https://example.org/77"},
    PUBLIC | {"id": "3", "type": "Create", "to": ["202"], "published": "2024-01-31T12:00:00Z", "object": {}},
]
SKY = {"did": "101", "handle": "ming.example.org"}
BLUESKY = [
    {"post": {"uri": "at://101/p/1", "author": SKY, "record": {"text": TEXT, "createdAt": "2024-01-31T10:30:00Z"}}}
    | {"reason": {"$type": "app.bsky.feed.defs#reasonPin"}},
    {"post": {"uri": "at://202/p/7", "author": {"did": "202"}, "record": {"createdAt": "2020-01-01T00:00:00Z"}}}
    | {"reason": {"$type": "app.bsky.feed.defs#reasonRepost", "by": SKY, "indexedAt": "2024-01-31T11:00:00Z"}},
]
SPIDER_TEXT = f"""用户信息：
用户昵称：小明
用户id：101
微博数：9
关注数：7
粉丝数：12000

微博内容：
{TEXT}
微博位置：无
发布时间：2024-01-31 18:30
点赞数：3
转发数：0
评论数：0
发布工具：无

转发理由:好
原始用户: 小红
转发内容: 原文
微博位置: 无
发布时间: 2024-01-31 19:00
点赞数: 0   转发数: 0   评论数: 0
发布工具: 网页

"""
WEIBO_USER = {"id": 101, "screen_name": "小明", "followers_count": "1.2万", "follow_count": 7, "following": False}
WEIBO_USER |= {"avatar_hd": "https://example.org/default/images/default_avatar_male_180.gif"}
STATUS = {"id": "1", "created_at": "Wed Jan 31 18:30:00 +0800 2024", "user": WEIBO_USER, "attitudes_count": 3}
STATUSES = [
    STATUS | {"idstr": "1", "text_raw": f"{TEXT} \u200b", "text": "今天…"},
    STATUS | {"idstr": "2", "created_at": "2024-01-31 19:00", "retweeted_status": {"user": {"id": 202}}},
]
NOTE = {"note_id": 1, "content": HTML, "create_date_time": "2024-01-31 18:30:00+08:00", "create_time": 1706725800}
NOTES = [NOTE | {"shared_count": 0}, NOTE | {"note_id": 2, "create_date_time": "2024-01-31 19:00", "shared_count": 0}]
X_TWEET = {"rest_id": "1", "legacy": V1[0] | {"user_id_str": "101", "full_text": HTML, "extended_tweet": None}}
X_REPOST = V1[2] | {"user_id_str": "101", "retweeted_status_result": {"result": {"tweet": {"rest_id": "77"}}}}
MENTION = {"entities": {"user_mentions": [{"screen_name": "hong", "id_str": "202"}]}}
ARCHIVE = {
    "data/account.js": script("account", {"account": {"accountId": "101", "username": "ming"}}),
    "data/tweets.js": script("tweets", {"tweet": V1[0]}),
    "data/tweets-part1.js": script("tweets", V1[2] | MENTION | {"retweeted_status": None}),
}
SECONDS = [int(POSTED.timestamp()), int(REPOSTED.timestamp())]
TWARC_AUTHOR = {"author_id": 101, "author.id": 101, "author.public_metrics.followers_count": 12000}
TWARC_CSV = table(
    TWARC_AUTHOR | {"id": 1, "created_at": POSTED, "text": HTML},
    TWARC_AUTHOR
    | {"id": 2, "created_at": REPOSTED, "referenced_tweets.retweeted.id": 77, "public_metrics.retweet_count": 500},
)
MINET = f"""id,timestamp_utc,local_time,user_id,user_screen_name,user_followers,text,retweeted_id,retweet_count
1,{SECONDS[0]}.0,2024-01-31T11:30:00,101,ming,12000,{TEXT},,3
2,{SECONDS[1]}.0,2024-01-31T12:00:00,101,ming,12000,hi,77,500
"""
TAKEDOWN = f"""tweetid,userid,follower_count,tweet_text,tweet_time,is_retweet,retweet_count
1,101,12000,{HTML},2024-01-31 10:30,false,3
2,101,12000,RT @hong: hi,2024-01-31 11:00,true,500
"""
TROLLS = f"""external_author_id,author,content,publish_date,harvested_date,followers,post_type
1.01E+17,101,{HTML},1/31/2024 10:30,2/1/2024 10:30,-1,QUOTE_TWEET
1.01E+17,101,hi,1/31/2024 11:00,2/2/2024 10:30,12000,RETWEET
"""
TOOLKIT = f"""message_id,user_id,username,repost_id,reply_id,message,timestamp,urls
1,101,ming,,,{TEXT},{SECONDS[0]},
2,101,ming,77,,hi,{SECONDS[1]},
"""
CRESCI_DUMP = "".join(
    rf'"{number}","{HTML}","<a href=\"x\">web</a>","101",\N,"0","0",\N,"{original}",\N,\N,\N,\N,"{reposts}","0","0",'
    rf'\N,\N,\N,"0","0","0","{time:%a %b %d %X %z %Y}"' + ',"2024-02-01 00:00:00"' * 3 + "\n"
    for number, original, reposts, time in [(1, 0, 3, POSTED), (2, 77, 500, REPOSTED)]
)
JETSTREAM = [
    {"did": "101", "time_us": seconds * 10**6, "commit": {"collection": kind, "rkey": "a", "record": record}}
    for seconds, kind, record in [
        (SECONDS[0], "app.bsky.feed.post", {"text": TEXT, "createdAt": "2099-01-01T00:00:00Z"}),
        (SECONDS[1], "app.bsky.feed.repost", {"subject": {"uri": "at://202/p/7"}}),
    ]
]
REDDIT = [
    {"author": "101", "id": "a", "created_utc": SECONDS[0], "body": HTML, "edited": False},
    {"author": "101", "id": "a", "created_utc": str(SECONDS[1]), "title": "hi", "crosspost_parent": "t3_b"},
]

EXPORTS = {
    "weibo-crawler csv": {"users.csv": CRAWLER_USERS, "小明/101.csv": CRAWLER_POSTS},
    "weibo-crawler json": {"101/101.json": lines(CRAWLER_JSON)},
    "weibo-crawler both": {
        "users.csv": CRAWLER_USERS,
        "小明/101.csv": CRAWLER_POSTS,
        "小明/101.json": lines(CRAWLER_JSON),
    },
    "weiboSpider csv": {"101.csv": SPIDER_POSTS},
    "weiboSpider json": {"101.json": lines(SPIDER_JSON)},
    "weibo-search": {"话题.csv": SEARCH},
    "nghuyong": {"tweet_spider.jsonl": NGHUYONG},
    "twarc 1": {"tweets.jsonl": lines(*V1)},
    "twitter 1 array": {"timeline.json": json.dumps(V1, indent=1)},
    "twarc 2 raw": {
        "a.jsonl": lines({"data": V2, "includes": {"users": [V2_USER, {"id": "202", "username": "hong"}]}})
    },
    "twarc 2 flat": {"a.jsonl": lines(*(tweet | {"author": V2_USER} for tweet in V2))},
    "twibot-20": {"train.json": lines([TWIBOT_20])},
    "twibot-22": {
        "user.json": lines([V2_USER | {"id": "u101"}]),
        "tweet_0.json": lines([tweet | {"id": f"t{tweet['id']}", "author_id": 101} for tweet in V2]),
        "label.csv": "id,label\nu101,bot\nu999,human\n",
        "split.csv": "id,split\nu101,train\n",
        "edge.csv": "source_id,relation,target_id\nu101,following,u202\nu101,followers,u303\nu101,post,t1\n",
        "hashtag.json": lines([{"id": "h1", "tag_name": "x"}]),
    },
    "cresci": {"social_spambots_1.csv/users.csv": CRESCI_USERS, "social_spambots_1.csv/tweets.csv": CRESCI_TWEETS},
    "mastodon": {"statuses.json": lines(MASTODON)},
    "mastodon archive": {
        "actor.json": lines({"id": "101", "preferredUsername": "ming"}),
        "outbox.json": lines({"totalItems": 1, "orderedItems": OUTBOX}),
    },
    "bluesky": {"feed.json": lines({"feed": BLUESKY, "cursor": "x"})},
    "weiboSpider txt": {"小明/101.txt": SPIDER_TEXT},
    "weibo ajax page": {"a.json": lines({"ok": 1, "data": {"list": STATUSES}})},
    "weibo ajax statuses": {"a.jsonl": lines(*STATUSES)},
    "weibo timeline": {"a.json": lines({"statuses": STATUSES, "next_cursor": 0})},
    "weibo cards": {"a.json": lines([{"card_type": 9, "mblog": status} for status in STATUSES])},
    "mediacrawler": {
        "contents.csv": table(*(note | {"user_id": 101} for note in NOTES)),
        "creators.json": lines(
            [{"user_id": 101, "nickname": "明", "follows": 7, "fans": "1.2万", "last_modify_ts": ""}]
        ),
    },
    "mediacrawler hashed": {"contents.jsonl": lines(*(note | {"creator_hash": "101"} for note in NOTES))},
    "zeeschuimer": {
        "a.ndjson": lines(
            *({"source_platform": "twitter.com", "data": item} for item in [X_TWEET, {"legacy": X_REPOST}])
        )
    },
    "twitter archive": ARCHIVE,
    "twarc-csv": {"a.csv": TWARC_CSV},
    "minet": {"a.csv": MINET, "b.csv": "id,screen_name,timestamp_utc,tweets,followers,friends\n101,ming,,9,12000,7\n"},
    "takedown": {"a.csv": TAKEDOWN},
    "trolls": {"a.csv": TROLLS},
    "coordination toolkit": {"a.csv": TOOLKIT},
    "twibot nodes": {
        "node.json": lines(
            [{"id": "t1", "text": HTML}, {"id": "t2", "text": "RT @hong: hi"}, V2_USER | {"id": "u101"}]
        ),
        "edge.csv": "source_id,relation,target_id\nu101,post,t1\nu101,post,t2\n",
    },
    "cresci dump": {"genuine_accounts.csv/tweets.csv": CRESCI_DUMP},
    "jetstream": {"a.jsonl": lines(*JETSTREAM)},
    "reddit": {"a.ndjson": lines(*REDDIT)},
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
