"""Gather the pictures that the shipped forgery detector trains on and is graded on.

    python scripts/build_forgery_set.py DATA --out pictures

DATA holds `forgery/` and `pairs/`. The first keeps its own split. Two in five of the Twitter and Weibo pictures are
held out, by a hash of their names. SigLIP2 labels each of the others `posted` or `graphic`, zero-shot.
"""

import shutil
import zlib
from pathlib import Path

import numpy as np
import polars as pl
from jsonargparse import auto_cli

from trustnet.features.pictures.group import ImageFeatures

PROMPTS = {
    "posted": ["a photograph", "a selfie", "a news photo", "a photo of people", "a photo of an object or of food"],
    "graphic": [
        "a screenshot",
        "a page of text",
        "a poster with text",
        "a drawing or a cartoon",
        "a chart or a table",
        "a collage of several pictures",
    ],
}


def main(data: Path, out: Path) -> None:
    out.mkdir()
    for source in (data / "forgery").iterdir():
        shutil.copytree(source, out / source.name)
    for source in ("twitter", "weibo"):
        shutil.copytree(data / "pairs" / source / "images", out / source / "images")
        names = pl.read_csv(data / "pairs" / source / "pairs.csv")["image"].unique().sort().to_list()
        held_out = [name for name in names if zlib.crc32(name.encode()) % 5 < 2]
        others = [name for name in names if name not in held_out]
        train = pl.DataFrame({"image": others, "kind": zero_shot_kinds(out / source, others), "split": "train"})
        test = pl.DataFrame({"image": held_out, "kind": "authentic", "split": "test"})
        pl.concat([train, test]).write_csv(out / source / "labels.csv")


def zero_shot_kinds(folder: Path, names: list[str]) -> list[str]:
    prompts = pl.DataFrame([(kind, text) for kind in PROMPTS for text in PROMPTS[kind]], ["kind", "text"], orient="row")
    pairs = pl.DataFrame({"image": names}).join(prompts, how="cross", maintain_order="left_right")
    scores = ImageFeatures(forgery=None).score_pairs(pairs, folder)["consistency"].to_numpy()
    return prompts["kind"].gather(np.argmax(scores.reshape(len(names), -1), 1)).to_list()


if __name__ == "__main__":
    auto_cli(main)
