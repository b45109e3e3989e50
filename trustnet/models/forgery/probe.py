"""A linear probe for forgery on the picture embeddings that the consistency scorer computes anyway."""

import torch
from torch import Tensor

_PENALTY = 1 / 0.003  # strong, for a few hundred pictures in as many dimensions


def forged_logit(logits: Tensor) -> Tensor:
    """Return the logit that a picture is not authentic.

    Args:
        logits: Class logits, with the authentic class first.
    """
    return logits[:, 1:].logsumexp(1) - logits[:, 0]


def fit_probe(vectors: Tensor, classes: Tensor, count: int) -> Tensor:
    """Fit a logistic regression, and return a row of weights for each class with the bias last.

    Args:
        vectors: The picture embeddings.
        classes: The class of each.
        count: The number of classes.
    """
    from sklearn.linear_model import LogisticRegression

    mean, std = vectors.mean(0), vectors.std(0) + 1e-3
    model = LogisticRegression(alpha=_PENALTY).fit(((vectors - mean) / std).numpy(), classes.numpy())
    weights = torch.from_numpy(model.coef_).float() / std
    probe = torch.zeros(count, vectors.shape[1] + 1)
    probe[:, -1] = -1e4  # a class without pictures is never chosen
    probe[model.classes_] = 0
    # For two classes scikit-learn keeps only the second one's row.
    bias = torch.from_numpy(model.intercept_).float() - weights @ mean
    probe[model.classes_[-len(weights) :]] = torch.column_stack([weights, bias])
    return probe


def forgery_score(logit: Tensor, vectors: Tensor, probe: Tensor) -> Tensor:
    """Return 1 - P(authentic), from the sum of the network's logit and the probe's.

    Args:
        logit: The network's forgery logit for each picture.
        vectors: The picture embeddings.
        probe: The result of `fit_probe`.
    """
    return (logit + forged_logit((vectors[:, None] * probe[:, :-1]).sum(2) + probe[:, -1])).sigmoid()
