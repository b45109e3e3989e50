"""Both picture modules, beside the same networks in float32 on one picture at a time. Both decode the files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from benchmarks.measuring import Row, scratch_with_empty_cache, timed, times
from trustnet.features.pictures.group import ImageFeatures
from trustnet.models.consistency.network import ConsistencyScorer
from trustnet.models.forgery.network import ForgeryDetector


def both_modules(folder: Path, device: str) -> Iterator[Row]:
    first, *names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.jpg"))[:33]
    features = ImageFeatures()
    with scratch_with_empty_cache():
        encoder = features.readers(device).pictures
        encoder.encode(folder, [first])
        (ours, cold), warm = timed(encoder.encode, folder, names), timed(encoder.encode, folder, names)[1]
    target = encoder.runners["forgery"].device
    networks = [
        ForgeryDetector.for_inference(features.forgery_weights).to(target),
        ConsistencyScorer.for_inference(features.consistency.weights).to(target),
    ]

    @torch.inference_mode()
    def one(name: str) -> list[np.ndarray]:
        picture = Image.open(folder / name).convert("RGB")
        return [net.pictures(net.framing.apply(picture)[None].to(target))[0].cpu().numpy() for net in networks]

    one(first)
    exact, seconds = timed(list, map(one, names))
    logits, vectors = map(np.stack, zip(*exact, strict=True))
    cosine, shift = (
        (ours["consistency"].values * vectors).sum(1).min(),
        np.abs(ours["forgery"].values - logits).max(),
    )
    yield Row(
        "both picture modules",
        f"{len(names) / cold:,.1f} pictures/s",
        f"{len(names) / seconds:,.1f} pictures/s, one at a time in float32",
        times(seconds, cold),
        f"least cosine {cosine:.3f}; forgery logit within {shift:.2f}",
    )
    yield Row("the same, cached", f"{len(names) / warm:,.0f} pictures/s")
