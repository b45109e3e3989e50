"""What a picture shows, as evidence: a linear probe on the vector that the consistency scorer computes anyway."""

import torch
from torch import Tensor

_C = 0.003  # strong, for a few hundred pictures in as many dimensions


def forged_odds(logits: Tensor) -> Tensor:
    """The logit of not being of the first class, the authentic one."""
    return logits[:, 1:].logsumexp(1) - logits[:, 0]


def fit_probe(vectors: Tensor, classes: Tensor, count: int) -> Tensor:
    """A row of weights for each of `count` classes, and the bias in the last column."""
    from sklearn.linear_model import LogisticRegression

    mean, spread = vectors.mean(0), vectors.std(0) + 1e-3
    model = LogisticRegression(C=_C).fit(((vectors - mean) / spread).numpy(), classes.numpy())
    weights = torch.from_numpy(model.coef_).float() / spread
    probe = torch.zeros(count, vectors.shape[1] + 1)
    probe[:, -1] = -1e4  # a class without pictures is never chosen
    probe[model.classes_] = 0
    # For two classes scikit-learn keeps only the second one's row.
    bias = torch.from_numpy(model.intercept_).float() - weights @ mean
    probe[model.classes_[-len(weights) :]] = torch.column_stack([weights, bias])
    return probe


def forgery_score(odds: Tensor, vectors: Tensor, probe: Tensor) -> Tensor:
    """1 - P(authentic), from the network's own odds and the probe's."""
    return (odds + forged_odds((vectors[:, None] * probe[:, :-1]).sum(2) + probe[:, -1])).sigmoid()
