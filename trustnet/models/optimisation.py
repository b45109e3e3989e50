"""The loss and the learning-rate schedule that several networks share."""

import torch
from torch import Tensor


def contrastive_loss(logits: Tensor, matches: Tensor) -> Tensor:
    """Return CLIP's symmetric loss, extended to several positives in a row.

    Args:
        logits: Scaled cosines of shape `[queries, keys]`.
        matches: True for the positive pairs.
    """
    right = logits.masked_fill(~matches, -torch.inf)
    both_ways = torch.cat([logits.logsumexp(axis) - right.logsumexp(axis) for axis in (0, 1)])
    return both_ways.sum() / max(len(both_ways), 1)


def warm_up_and_decay(step: int, steps: float) -> float:
    """Return the share of the peak learning rate at `step` of `steps`: a linear warm-up, then a decay to zero."""
    return max(0.0, min((step + 1) / (0.05 * steps + 1), 1 - step / steps))
