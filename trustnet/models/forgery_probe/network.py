"""The network of the default forgery detector."""

import math
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from trustnet.core.errors import InputError
from trustnet.models.consistency.network import ConsistencyScorer
from trustnet.models.forgery_probe.self_similarity import STATISTICS, self_similarity
from trustnet.models.network import Network

GRAPHIC = "graphic"  # screenshots, drawings and posters, which are neither photographs nor forgeries
_PEAK_PATCHES = 6
_CHANCE_SIMILARITY = 0.3  # what the best offset reaches in a picture without a copy
_MASK_MIDPOINT, _MASK_CONTRAST = 0.3, 12


class Encoded(NamedTuple):
    """What is computed of a batch of pictures without any trained weights."""

    embeddings: Tensor  # [pictures, width], of unit length
    patches: Tensor  # [pictures, patches, depths * width]
    similarity: Tensor  # [pictures, 1, side / 8, side / 8]
    statistics: Tensor  # [pictures, STATISTICS]


class ProbeOutput(NamedTuple):
    """The outputs for a batch of pictures."""

    logit: Tensor  # of a forgery
    mask: Tensor  # [pictures, 1, side / 8, side / 8] logits of having been tampered with
    embeddings: Tensor


class ForgeryProbe(Network):
    """Linear probes on a frozen picture encoder, stacked with copy-move evidence by a logistic regression.

    One probe classifies the picture's embedding. The other scores each patch for tampering.

    Args:
        subject: A dual encoder of transformers, as a hub name or folder.
        depths: The layers after which its patches are read.
        classes: The class names. All but the first and `graphic` are forgeries.
    """

    name = "forgery"

    def __init__(self, subject: str, depths: list[int], classes: list[str]) -> None:
        super().__init__()
        self.scorer = ConsistencyScorer(subject, "transformers")
        self.settings = {"subject": str(self.scorer.source), "depths": depths, "classes": classes}
        self.framing, self.depths = self.scorer.framing, depths
        self.forged = [index for index, name in enumerate(classes) if index and name != GRAPHIC]
        self.harmless = [index for index in range(len(classes)) if index not in self.forged]
        if not self.forged:
            raise InputError("The label tree needs the authentic label and at least one kind of forgery.")
        config = cast(Any, self.scorer.dual).model.config
        width = config.vision_config.hidden_size
        self.picture_probe = nn.Linear(getattr(config, "projection_dim", width), len(classes))  # SigLIP has none
        self.patch_probe = nn.Linear(width * len(depths), 1)
        inputs = len(classes) + 1 + STATISTICS
        self.stack = nn.Linear(inputs, len(classes))
        for layer in (self.picture_probe, self.patch_probe, self.stack):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)
        self.mean, self.std = nn.Buffer(torch.zeros(inputs)), nn.Buffer(torch.ones(inputs))
        self.prior_shift, self.threshold = nn.Buffer(torch.tensor(0.0)), nn.Buffer(torch.tensor(0.5))

    def encode(self, pixels: Tensor) -> Encoded:
        """Run the frozen encoder and the search for copies on `pixels`, of shape `[pictures, 3, side, side]`."""
        embeddings, layers = self.scorer.dual.pictures_and_patches(pixels, self.depths)
        patches = torch.cat([functional.layer_norm(layer.float(), layer.shape[-1:]) for layer in layers], 2)
        return Encoded(functional.normalize(embeddings.float()), patches, *self_similarity(pixels))

    def class_logits(self, evidence: Tensor) -> Tensor:
        """Return the logits of the classes, from the result of `stack_inputs` as `evidence`."""
        return self.stack((evidence - self.mean) / self.std).float()

    def forged_logit(self, evidence: Tensor) -> Tensor:
        """Return the logit of a forgery, from the result of `stack_inputs` as `evidence`."""
        logits = self.class_logits(evidence)
        return logits[:, self.forged].logsumexp(1) - logits[:, self.harmless].logsumexp(1) + self.prior_shift

    def forward(self, pixels: Tensor) -> ProbeOutput:
        embeddings, patches, similarity, statistics = self.encode(pixels)
        patch_scores = self.patch_probe(patches)[..., 0]
        logit = self.forged_logit(stack_inputs(self.picture_probe(embeddings), patch_scores, statistics))
        grid = patch_scores.unflatten(1, (1, math.isqrt(patch_scores.shape[1]), -1))
        marked = functional.interpolate(grid, similarity.shape[2:], mode="bilinear")
        marked = marked + (similarity - _CHANCE_SIMILARITY).relu()
        return ProbeOutput(logit, (marked - _MASK_MIDPOINT) * _MASK_CONTRAST, embeddings)

    def pictures(self, pixels: Tensor) -> Tensor:
        """Return each picture's forgery logit, followed by the embedding that the consistency scorer would give it.

        Args:
            pixels: Bytes of shape `[pictures, 3, side, side]`.
        """
        output = self(pixels)
        return torch.column_stack([output.logit, output.embeddings])


def stack_inputs(class_scores: Tensor, patch_scores: Tensor, statistics: Tensor) -> Tensor:
    """Join the evidence on each picture.

    Args:
        class_scores: The picture probe's output.
        patch_scores: The patch probe's, of which the highest few count.
        statistics: Those of the search for copies.
    """
    return torch.column_stack([class_scores, patch_scores.topk(_PEAK_PATCHES).values.mean(1), statistics])
