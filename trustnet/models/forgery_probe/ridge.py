"""Ridge regression with a model for each fold left out, from one pass over the data."""

import torch
from torch import Tensor, nn


@torch.no_grad()
def cross_fit(layer: nn.Linear, inputs: Tensor, targets: Tensor, folds: list[Tensor], penalty: float) -> Tensor:
    """Fit a layer in place on all folds, and return the weights that are fitted without each fold.

    The result is `[folds + 1, inputs + 1, outputs]`, with the bias last. The last model is the layer's own.

    Args:
        layer: The fit is drawn towards its present weights.
        inputs: Of shape `[rows, inputs]`. They are standardised for the penalty.
        targets: Of shape `[rows, outputs]`.
        folds: A mask of the rows in each fold.
        penalty: The weight of the squared norm.
    """
    start = torch.cat([layer.weight.T, layer.bias[None]]).cpu()
    std, mean = torch.std_mean(inputs, 0, correction=0)
    std = std.clamp(min=1e-4)
    grams, moments = [], []
    for rows in folds:
        design = nn.functional.pad((inputs[rows] - mean) / std, (0, 1), value=1)
        grams.append((design.T @ design).double())
        moments.append((design.T @ (targets[rows] - predict(start, inputs[rows]))).double())
    ridge = torch.tensor([penalty] * len(mean) + [1e-3]).diag()
    gram, moment = torch.stack(grams).sum(0) + ridge, torch.stack(moments).sum(0)
    left_out = [*zip(grams, moments, strict=True), (torch.zeros(()), torch.zeros(()))]
    changes = torch.stack([torch.linalg.solve(gram - own, moment - its) for own, its in left_out]).float()
    changes[:, :-1] /= std[:, None]
    changes[:, -1] -= mean @ changes[:, :-1]
    models = start + changes
    layer.weight.copy_(models[-1, :-1].T)
    layer.bias.copy_(models[-1, -1])
    return models


def predict(model: Tensor, inputs: Tensor) -> Tensor:
    """Apply one `model` that `cross_fit` returned to `inputs`."""
    return inputs.float() @ model[:-1] + model[-1]
