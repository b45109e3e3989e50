"""The made-up words and pictures of synthetic posts."""

import colorsys
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image, ImageDraw

_SUBJECTS = [
    ["市议会", "两国外长", "新任总理", "联合声明"],
    ["基金经理", "黄金期货", "银行理财", "保险产品"],
    ["新开楼盘", "二手房价", "精装两居", "别墅项目"],
    ["沪深股指", "券商板块", "涨停个股", "新股申购"],
    ["高考志愿", "考研复试", "留学申请", "英语四级"],
    ["新款手机", "数码相机", "国产芯片", "笔记本电脑"],
    ["小区邻居", "走失老人", "出租车司机", "路边摊主"],
    ["足球联赛", "篮球决赛", "网球公开赛", "主队教练"],
    ["网游新区", "手游副本", "游戏公测", "玩家公会"],
    ["电影首映", "歌手新专辑", "综艺节目", "电视剧女主角"],
    ["航母编队", "新型战机", "导弹演习", "海军驱逐舰"],
]
_OPENINGS = ["", "今天", "听说", "没想到", "说起来", "刚看到", "这两天"]
_REMARKS = ["又有新消息了", "值得关注", "让人很意外", "还要再等等看", "引起不少讨论", "比想象中好", "有点看不懂"]
_ENDINGS = ["。", "！", "，你们怎么看？", "[笑]", "……", "，记录一下。"]
_PRIZES = ["手机", "现金红包", "口红", "耳机", "零食礼包", "会员卡"]
_WISHES = ["转发抽奖", "拉低中奖率", "求好运", "万一中了呢", "关注加转发"]
_HUES = {"红色": 0.0, "黄色": 0.15, "绿色": 0.33, "蓝色": 0.62, "紫色": 0.78}
_SHAPES = {"圆形": 64, "三角形": 3, "正方形": 4}
_CAPTIONS = [f"一个{colour}的{shape}" for colour in _HUES for shape in _SHAPES]
_PICTURE_SIDE = 224


def pick(options: list[str], count: int, rng: np.random.Generator) -> pl.Series:
    """Draw strings with replacement.

    Args:
        options: The strings to draw from.
        count: How many to draw.
        rng: The source of randomness.
    """
    return pl.Series(options).gather(rng.integers(len(options), size=count))


def remarks(topics: np.ndarray, rng: np.random.Generator) -> pl.Series:
    """Return an ordinary post on each of `topics`, which are any integers, drawn with `rng`."""
    count, choices = len(topics), len(_SUBJECTS[0])
    subjects = pl.Series(np.ravel(_SUBJECTS)).gather(
        topics % len(_SUBJECTS) * choices + rng.integers(choices, size=count)
    )
    return pick(_OPENINGS, count, rng) + subjects + pick(_REMARKS, count, rng) + pick(_ENDINGS, count, rng)


def lottery_entries(count: int, rng: np.random.Generator) -> pl.Series:
    """Return `count` posts that enter a lottery, drawn with `rng`."""
    shops = pl.Series(rng.integers(12, size=count)).cast(pl.String)
    return "#抽奖#" + pick(_WISHES, count, rng) + "，想要" + pick(_PRIZES, count, rng) + "！@合成商家" + shops


def captions(pictures: np.ndarray) -> pl.Series:
    """Return the true caption of each of `pictures`, which are picture numbers."""
    return pl.Series(_CAPTIONS).gather(pictures % len(_CAPTIONS))


def draw_pictures(folder: Path, count: int, rng: np.random.Generator) -> pl.Series:
    """Write pictures that match their `captions`, and return their names.

    Args:
        folder: The data folder.
        count: How many to draw.
        rng: The source of randomness.
    """
    (folder / "images").mkdir()
    names = [f"images/{number}.jpg" for number in range(count)]
    hues, corners = list(_HUES.values()), list(_SHAPES.values())
    for number, name in enumerate(names):
        hue, shape = divmod(number % len(_CAPTIONS), len(corners))
        colour = tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hues[hue], 0.9, rng.uniform(0.75, 1)))
        picture = Image.new("RGB", (_PICTURE_SIDE,) * 2, tuple(rng.integers(225, 256, 3).tolist()))
        x, y, radius = (rng.uniform([0.4, 0.4, 0.22], [0.6, 0.6, 0.36]) * _PICTURE_SIDE).tolist()
        ImageDraw.Draw(picture).regular_polygon((x, y, radius), corners[shape], fill=colour)
        picture.save(folder / name, quality=90)
    return pl.Series(names, dtype=pl.String)
