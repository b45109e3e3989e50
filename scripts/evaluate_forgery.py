"""Grade a forgery detector on the test rows of each labels.csv below a folder.

    python scripts/evaluate_forgery.py pictures [--checkpoint FOLDER]

`scripts/build_forgery_set.py` makes that folder. A set with masks is graded again after halving and JPEG at quality 70.
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from jsonargparse import auto_cli
from PIL import Image
from sklearn.metrics import roc_auc_score

from trustnet.features.pictures.group import ImageFeatures

HARMLESS = ["authentic", "posted", "graphic"]


def main(labelled: Path, checkpoint: str = "forgery") -> None:
    features, scored = ImageFeatures(consistency=None, forgery=checkpoint), []
    print(f"threshold {features.threshold:.3f}")
    for table in sorted(labelled.rglob("labels.csv")):
        rows = pl.read_csv(table).filter(split="test").with_columns(forged=~pl.col("kind").is_in(HARMLESS))
        scored.append(features.score_pairs(rows, table.parent))
        describe(table.parent.name, scored[-1])
        if "mask" in rows and rows["mask"].count():
            describe("the same, halved, JPEG 70", halved(features, table.parent, rows))
            masked = scored[-1].filter("flagged").drop_nulls("mask").select("image", "mask").rows()
            aucs = [pixel_auc(features, *(table.parent / name for name in names)) for names in masked]
            print(f"pixel AUC {np.mean(aucs):.3f}, the mean over {len(aucs)} flagged pictures")
    rows = pl.concat(scored, how="diagonal")
    bins = rows.group_by(fifth=(pl.col("forgery") * 5).floor().clip(0, 4))
    bins = bins.agg(pl.len(), pl.col("forgery", "forged").mean()).sort("fifth").drop("fifth")
    print(f"calibration, where {rows['forged'].mean():.1%} are forged:")
    for count, score, share in bins.rows():
        print(f"  {count} pictures with a mean score of {score:.2f}: {share:.0%} are forged")


def describe(name: str, rows: pl.DataFrame) -> None:
    has_both = rows["forged"].n_unique() > 1
    print(name + (f": AUC {roc_auc_score(rows['forged'], rows['forgery']):.3f}" if has_both else ""), flush=True)
    parts = {kind: rows.filter(kind=kind) for kind in rows["kind"].unique().sort()} | {"forged": rows.filter("forged")}
    for kind, part in parts.items():
        if part.height:
            print(f"  {kind}: {part['flagged'].mean():.1%} of {part.height} flagged", flush=True)


def halved(features: ImageFeatures, folder: Path, rows: pl.DataFrame) -> pl.DataFrame:
    with tempfile.TemporaryDirectory() as scratch:
        for number, name in enumerate(rows["image"]):
            picture = Image.open(folder / name).convert("RGB")
            small = picture.resize((picture.width // 2, picture.height // 2))
            small.save(Path(scratch) / str(number), "JPEG", quality=70)
        return features.score_pairs(rows.with_columns(image=pl.row_index().cast(pl.String)), Path(scratch))


def pixel_auc(features: ImageFeatures, image: Path, mask: Path) -> float:
    truth, found = Image.open(mask).convert("L"), features.forgery_mask(Image.open(image).convert("RGB"))
    return roc_auc_score(np.ravel(truth) > 127, np.ravel(found.resize(truth.size, Image.Resampling.BILINEAR)))


if __name__ == "__main__":
    auto_cli(main)
