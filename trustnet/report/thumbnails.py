"""Small copies of an account's pictures, with their scores and forgery masks."""

import base64
import io
from collections import defaultdict
from typing import TYPE_CHECKING, Any, cast

import polars as pl
from PIL import Image

from trustnet.core.memory import release_memory
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.report.report_data import ReportData

if TYPE_CHECKING:
    from trustnet.features.pictures.group import ImageFeatures

_EACH, _IN_ALL, _SIDE = 3, 150, 160


def thumbnails(report: ReportData, windows: Windows) -> dict[int, list[dict[str, Any]]]:
    """Return thumbnails of each account's latest pictures in `windows`, scored by the model of `report`."""
    pairs = windows.picture_pairs().group_by(ACCOUNT, maintain_order=True).tail(_EACH).head(_IN_ALL)
    if pairs.is_empty():
        return {}
    group = cast("ImageFeatures", report.group("images"))
    if not (group.consistency or group.forgery):
        return {}
    # One tower of the dual encoder at a time: the second pass finds the pictures cached, and loads only the other.
    made = _pictures(report, windows, pairs)
    release_memory()
    scores = group.score_pairs(pairs, windows.folder, report.detector.device)
    found = defaultdict(list)
    for row in scores.with_columns(pl.col(pl.Float64).round(2)).rows(named=True):
        if row["image"] in made:
            found[row[ACCOUNT]].append(made[row["image"]] | {key: row.get(key) for key in ("consistency", "forgery")})
    return found


def _pictures(report: ReportData, windows: Windows, pairs: pl.DataFrame) -> dict[str, dict[str, str]]:
    """Return a thumbnail of each readable picture of `pairs`, and its mask if it looks forged."""
    from trustnet.data.batches.decoding import decode_picture
    from trustnet.data.io.picture_files import read_picture

    group, device, made = cast("ImageFeatures", report.group("images")), report.detector.device, {}
    alone = pairs.select(pl.col("image").unique(maintain_order=True), text=pl.lit(None, pl.String))
    for row in group.score_pairs(alone, windows.folder, device).rows(named=True):
        if picture := decode_picture(read_picture(windows.folder, row["image"])):
            mask = (
                {"mask": _data_url(_tinted(group.forgery_mask(picture, device)), "PNG")} if row.get("flagged") else {}
            )
            picture.thumbnail((_SIDE, _SIDE))
            made[row["image"]] = {"picture": _data_url(picture, "JPEG"), **mask}
    return made


def _tinted(mask: Image.Image) -> Image.Image:
    red = Image.new("RGB", mask.size, "red")
    red.putalpha(mask)
    return red


def _data_url(picture: Image.Image, kind: str) -> str:
    picture.save(buffer := io.BytesIO(), kind, quality=60)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(buffer.getvalue()).decode()}"
