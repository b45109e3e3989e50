"""Grade the search for near-duplicate pictures on altered copies, and time it on a million hashes.

    python scripts/evaluate_picture_reuse.py pairs [--hashes 1000000]

Each picture below the folder is altered in each way. A copy counts as found if its hash is near its original's.
"""

import io
import random
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from jsonargparse import auto_cli
from PIL import Image, ImageDraw

from trustnet.data.batches.decoding import decode_picture
from trustnet.features.pictures.near_duplicates import MAX_DISTANCE, near_duplicate_keys
from trustnet.features.pictures.perceptual_hash import BITS, perceptual_hash


def saved(picture: Image.Image, quality: int = 85, kind: str = "JPEG") -> Image.Image:
    picture.save(file := io.BytesIO(), kind, quality=quality, method=0)
    return decode_picture(file.getvalue())


def cropped(picture: Image.Image, least: float, most: float) -> Image.Image:
    """Cut a random share off each edge."""
    left, top, right, bottom = (random.uniform(least, most) * side for side in picture.size * 2)
    return picture.crop((left, top, picture.width - right, picture.height - bottom))


def watermarked(picture: Image.Image) -> Image.Image:
    marked, size = picture.copy(), min(picture.size) / 16
    ImageDraw.Draw(marked).text(picture.size, "@some_account ", anchor="rd", font_size=size, stroke_width=1)
    return marked


ALTERATIONS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "halved, JPEG 50": lambda picture: saved(picture.reduce(2), 50),
    "WebP 50": lambda picture: saved(picture, 50, "WEBP"),
    "watermarked": lambda picture: saved(watermarked(picture)),
    "5% off every edge": lambda picture: saved(cropped(picture, 0.05, 0.05)),
    "0-5% off each edge, halved, JPEG 70": lambda picture: saved(cropped(picture, 0, 0.05).reduce(2), 70),
    "0-10% off each edge": lambda picture: saved(cropped(picture, 0, 0.1)),
}


def bits_of(pictures: list[Image.Image]) -> np.ndarray:
    return np.unpackbits([np.frombuffer(perceptual_hash(picture), np.uint8) for picture in pictures], axis=1)


def main(folder: Path, hashes: int = 1_000_000) -> None:
    random.seed(0)
    paths = sorted(folder.rglob("*.jpg"))
    pictures = [decode_picture(path.read_bytes()) for path in paths]
    originals, changes = bits_of(pictures), []
    for name, alter in ALTERATIONS.items():
        changes.append(bits_of(list(map(alter, pictures))) ^ originals)
        print(f"{name}: recall {(changes[-1].sum(1) <= MAX_DISTANCE).mean():.3f}")
    signs = originals * 2.0 - 1
    matches = np.argwhere(np.triu((BITS - signs @ signs.T) / 2 <= MAX_DISTANCE, 1))
    print(f"{len(matches)} of {len(paths) * (len(paths) - 1) // 2:,} pairs of different files match:")
    print(*(f"  {paths[first]} {paths[second]}" for first, second in matches), sep="\n")
    if hashes:
        at_scale(np.packbits(np.vstack(changes[:-1]), axis=1), hashes)


def at_scale(changes: np.ndarray, count: int) -> None:
    """Hide pairs that differ as real copies do among random hashes."""
    codes, planted = np.random.default_rng(0).integers(0, 256, (count, BITS // 8), np.uint8), len(changes)
    codes[planted : 2 * planted] = codes[:planted] ^ changes
    hashes, start = pl.Series(list(map(bytes, codes))), time.perf_counter()
    keys = near_duplicate_keys(hashes).to_numpy()
    recall = (keys[:planted] == keys[planted : 2 * planted]).mean()
    print(f"{count:,} hashes: {time.perf_counter() - start:.0f} s, recall {recall:.3f}")


if __name__ == "__main__":
    auto_cli(main)
