"""Both picture modules, beside float32 on one picture at a time. All decode the files."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from PIL import Image
from scipy.special import expit

from benchmarks.measuring import Row, scratch_with_empty_cache, timed, times
from trustnet.core.shipped import CONFIGS
from trustnet.features.pictures.group import ImageFeatures
from trustnet.models.forgery.network import ForgeryDetector
from trustnet.models.forgery_probe.network import ForgeryProbe
from trustnet.models.hardware import pick_device


def both_modules(folder: Path, device: str) -> Iterator[Row]:
    target = pick_device(device)
    paths = sorted(folder.rglob("*.jpg"))[: 17 if target.type == "cpu" else 257]
    first, *names = (path.relative_to(folder).as_posix() for path in paths)
    features = ImageFeatures()
    with scratch_with_empty_cache():
        read = partial(features.readers(device).read, folder)
        read([first])
        (ours, cold), warm = timed(read, names), timed(read, names)[1]
    probe = ForgeryProbe.for_inference(features.forgery_weights).to(target)

    @torch.inference_mode()
    def one(networks: list[Any], name: str) -> list[np.ndarray]:
        picture = Image.open(folder / name).convert("RGB")
        return [net.pictures(net.framing.apply(picture)[None].to(target))[0].cpu().numpy() for net in networks]

    def beside(networks: list[Any], baseline: str) -> tuple[Row, list[list[np.ndarray]]]:
        one(networks, first)
        outputs, seconds = timed(list, map(partial(one, networks), names))
        rates = (f"{len(names) / cold:,.1f} pictures/s", f"{len(names) / seconds:,.1f} pictures/s, {baseline}")
        return Row("both picture modules", *rates, times(seconds, cold)), outputs

    yield beside([hifi_net().to(target), probe.scorer], "HiFi-Net and SigLIP2, one at a time in float32")[0]
    row, outputs = beside([probe], "the same network, one at a time in float32")
    exact = np.concatenate(outputs)
    cosine, shift = (ours.embeddings * exact[:, 1:]).sum(1).min(), np.abs(ours.forgery - expit(exact[:, 0])).max()
    yield row._replace(note=f"least cosine {cosine:.3f}; forgery score within {shift:.2f}")
    yield Row("the same, cached", f"{len(names) / warm:,.0f} pictures/s")


def hifi_net() -> ForgeryDetector:
    """Only its time is used, so its own layers need no training."""
    given = yaml.safe_load((CONFIGS / "forgery_hifi_net.yaml").read_bytes())["model"]["init_args"]
    return ForgeryDetector(**given, side=224, width=64, subject="", subject_width=0).eval()
