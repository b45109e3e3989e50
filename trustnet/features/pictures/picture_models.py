"""The networks that read pictures, joined so that a picture passes each backbone once."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from scipy.special import expit

from trustnet.encoding.runner import Runner
from trustnet.features.pictures.consistency import Consistency, PairScorer
from trustnet.features.pictures.picture_encoder import PictureEncoder
from trustnet.models.consistency.network import load_tower
from trustnet.models.forgery.network import ForgeryDetector
from trustnet.models.forgery.probe import forgery_score
from trustnet.models.forgery_probe.network import ForgeryProbe
from trustnet.models.hardware import Precision
from trustnet.models.weights import Weights


class PictureOutputs(NamedTuple):
    """What the networks make of some pictures.

    Attributes:
        readable: Whether each picture could be read.
        forgery: The forgery score of each, or NaN.
        embeddings: The dual encoder's embedding of each, if consistency is on.
    """

    readable: np.ndarray
    forgery: np.ndarray
    embeddings: np.ndarray | None


class PictureModels:
    """The forgery detector and the consistency scorer on one device. Each is loaded when the cache first misses.

    Args:
        forgery: The weights of a `ForgeryProbe` or a `ForgeryDetector`, if forgery is on.
        consistency: The dual encoder's settings, if consistency is on.
        device: Where encoders run: `auto`, `cpu`, `cuda` or `cuda:N`.
        precision: The numeric precision of inference.
    """

    def __init__(
        self, forgery: Weights | None, consistency: Consistency | None, device: str, precision: Precision
    ) -> None:
        self._forgery = forgery
        self.pairs: PairScorer | None = None
        runners: dict[str, Runner] = {}
        is_shared = False
        if forgery is not None:
            subject, is_probe = Consistency(encoder=forgery.settings["subject"]), "backbone" not in forgery.settings
            build = partial(load_tower, ForgeryProbe if is_probe else ForgeryDetector, forgery, "pictures")
            runners["forgery"] = Runner("forgery", forgery.digest(), build, device, precision)
            if not is_probe:
                runners["subject"] = subject.runner(device, precision, "pictures")
            is_shared = (
                is_probe and consistency is not None and consistency.weights.digest() == subject.weights.digest()
            )
        if consistency is not None:
            self.pairs = PairScorer(consistency, consistency.runner(device, precision, "texts"))
            runners |= {} if is_shared else {"consistency": consistency.runner(device, precision, "pictures")}
        self.pictures = PictureEncoder(runners)

    def read(self, folder: Path | None, names: list[str]) -> PictureOutputs:
        """Run the networks on the pictures `names` in `folder`."""
        outputs = self.pictures.encode(folder, names)
        readable, values = next(iter(outputs.values())).present, {role: own.values for role, own in outputs.items()}
        scores, embeddings = np.full(len(names), np.nan), values.get("consistency")
        if self._forgery is not None and readable.any():
            logits = values["forgery"][readable, 0]
            if "subject" in values:
                subjects, probe = torch.from_numpy(values["subject"][readable]), self._forgery.tensors["probe"]
                scores[readable] = forgery_score(torch.from_numpy(logits), subjects, probe).numpy()
            else:
                scores[readable] = expit(logits)
                embeddings = values.get("consistency", values["forgery"][:, 1:])
        return PictureOutputs(readable, scores, embeddings)

    @torch.inference_mode()
    def mask(self, picture: Image.Image) -> np.ndarray:
        """Return a coarse map of the chance that each part of `picture` was tampered with."""
        runner = self.pictures.runners["forgery"]
        network: Any = runner.network
        return network(network.framing.apply(picture)[None].to(runner.device)).mask[0, 0].sigmoid().cpu().numpy()
