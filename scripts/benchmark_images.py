"""Time both picture modules, cold, beside the same networks in float32 on one picture at a time.

python scripts/benchmark_images.py FOLDER [--pictures N]
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from jsonargparse import auto_cli
from PIL import Image

from trustnet.features.images import ImageFeatures
from trustnet.models.consistency.network import ConsistencyScorer
from trustnet.models.forgery.network import ForgeryDetector


@torch.inference_mode()
def main(folder: Path, pictures: int = 120, device: str = "auto") -> None:
    """Both sides read and decode the same files. Neither is timed while it loads its models."""
    first, *names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.jpg"))[: pictures + 1]
    features, seconds = ImageFeatures(), {}
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRUSTNET_CACHE"] = cache
        encoder = features.readers(device).pictures
        encoder.encode(folder, [first])
        for name in ("trustnet, cold", "trustnet, cached"):
            start = time.perf_counter()
            blocks = encoder.encode(folder, names)
            seconds[name] = time.perf_counter() - start
    target = encoder.runners["forgery"].device
    networks = [
        ForgeryDetector.for_inference(features.forgery_weights).to(target),
        ConsistencyScorer.for_inference(features.consistency.weights).to(target),
    ]

    def one(name: str) -> list[np.ndarray]:
        picture = Image.open(folder / name).convert("RGB")
        return [net.pictures(net.framing.apply(picture)[None].to(target))[0].cpu().numpy() for net in networks]

    one(first)
    start = time.perf_counter()
    exact_odds, exact_vectors = map(np.stack, zip(*map(one, names), strict=True))
    baseline = time.perf_counter() - start
    print(f"{len(names)} pictures, {target}, {encoder.runners['forgery'].dtype}")
    for name, taken in ({"one at a time, float32": baseline} | seconds).items():
        print(f"{name:24}{len(names) / taken:10,.1f} pictures/s{baseline / taken:10,.2f}x")
    print(f"least cosine to float32 {(blocks['consistency'].values * exact_vectors).sum(1).min():.4f}")
    print(f"largest difference in forgery logit {np.abs(blocks['forgery'].values - exact_odds).max():.3f}")


if __name__ == "__main__":
    auto_cli(main)
