"""Small copies of an account's pictures, with their scores and forgery masks."""

import base64
import io
from collections import defaultdict
from typing import TYPE_CHECKING, Any, cast

import polars as pl
from PIL import Image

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
    from trustnet.data.batches.decoding import decode_picture
    from trustnet.data.io.picture_files import read_picture

    group, device = cast("ImageFeatures", report.group("images")), report.detector.device
    if not (group.consistency or group.forgery):
        return {}
    found, made = defaultdict(list), {}
    scores = group.score_pairs(pairs, windows.folder, device).with_columns(pl.col(pl.Float64).round(2))
    for row in scores.rows(named=True):
        if row["image"] not in made and (picture := decode_picture(read_picture(windows.folder, row["image"]))):
            mask = group.forgery_mask(picture, device) if row.get("flagged") else None
            picture.thumbnail((_SIDE, _SIDE))
            made[row["image"]] = {"picture": _data_url(picture, "JPEG")}
            if mask is not None:
                made[row["image"]]["mask"] = _data_url(_tinted(mask), "PNG")
        if row["image"] in made:
            found[row[ACCOUNT]].append(made[row["image"]] | {key: row.get(key) for key in ("consistency", "forgery")})
    return found


def _tinted(mask: Image.Image) -> Image.Image:
    red = Image.new("RGB", mask.size, "red")
    red.putalpha(mask)
    return red


def _data_url(picture: Image.Image, kind: str) -> str:
    picture.save(buffer := io.BytesIO(), kind, quality=60)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(buffer.getvalue()).decode()}"
