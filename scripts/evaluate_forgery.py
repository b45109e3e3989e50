"""Grade a forgery detector on the test rows of each labels.csv, and count its alarms on folders of other pictures.

python scripts/evaluate_forgery.py forgery [--others '[pairs/flickr8k-cn, pairs/weibo]'] [--checkpoint FOLDER]
"""

from pathlib import Path

import numpy as np
import polars as pl
import torch
from jsonargparse import auto_cli
from PIL import Image
from sklearn.metrics import roc_auc_score

from trustnet.data.batches.decoding import load_image
from trustnet.features.pictures.group import ImageFeatures


def main(labelled: Path, others: list[Path] | None = None, checkpoint: str = "forgery") -> None:
    features = ImageFeatures(consistency=None, forgery=checkpoint)
    print(f"threshold {features.threshold:.3f}")
    for table in sorted(labelled.rglob("labels.csv")):
        rows = features.score_pairs(pl.read_csv(table).filter(split="test"), table.parent)
        rows = rows.with_columns(forged=pl.col("kind") != "authentic")
        print(f"{table.parent.name}: AUC {roc_auc_score(rows['forged'], rows['forgery']):.3f}")
        for kind, part in [
            *rows.sort("kind").group_by("kind", maintain_order=True),
            (["forged"], rows.filter("forged")),
        ]:
            print(f"  {kind[0]}: {part['flagged'].mean():.1%} of {part.height} flagged")
        if masked := rows.drop_nulls("mask").select("image", "mask").rows():
            aucs = [pixel_auc(features, table.parent, *names) for names in masked]
            print(f"  pixel AUC {np.mean(aucs):.3f}, the mean over {len(aucs)} pictures")
    for folder in others or []:
        names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.jpg"))
        flagged = features.score_pairs(pl.DataFrame({"image": names}), folder)["flagged"]
        print(f"{folder.name}: {flagged.mean():.1%} of {len(names)} flagged")


@torch.inference_mode()
def pixel_auc(features: ImageFeatures, folder: Path, image: str, mask: str) -> float:
    runner = features.readers().pictures.runners["forgery"]
    truth = np.asarray(Image.open(folder / mask).convert("L")) > 127
    logits = runner.network(load_image(folder, image, runner.network.framing)[None].to(runner.device)).mask
    return roc_auc_score(
        truth.ravel(), torch.nn.functional.interpolate(logits, truth.shape, mode="bilinear").cpu().ravel()
    )


if __name__ == "__main__":
    auto_cli(main)
