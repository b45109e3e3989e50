"""Training of the account network's top on one platform's labels. It takes about a second, so it needs no Trainer."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from trustnet.models.optimisation import warm_up_and_decay

_BATCH_SIZE, _LEARNING_RATE, _WEIGHT_DECAY, _LABEL_SMOOTHING = 128, 6e-3, 0.3, 0.04
_SCALAR_DROPOUT, _TIMELINE_DROPOUT, _HIDDEN_DROPOUT = 0.2, 0.5, 0.3
_TIMELINE_PENALTY = 3.0  # as a multiple of one scalar's, since it is a larger group


def fit_classifier(
    inputs: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    is_fake: np.ndarray,
    hidden: int,
    penalty: float,
    steps: int,
    seed: int,
) -> list[np.ndarray]:
    """Train a perceptron. Return its weights for scalars and for timelines, its bias, its output weights and intercept.

    Args:
        inputs: Gives the encoded scalars, as accounts x scalars x width, and the timelines of some accounts.
        is_fake: Whether each account is fake.
        hidden: The number of hidden units.
        penalty: The strength of the group lasso, which is divided by the root of the number of accounts.
        steps: The training steps.
        seed: Seed of the initialisation, the batches and the dropout.
    """
    generator, rng = torch.Generator().manual_seed(seed), np.random.default_rng(seed)

    def initial(*shape: int, inputs: float) -> Tensor:
        return ((torch.rand(shape, generator=generator) * 2 - 1) / max(inputs, 1) ** 0.5).requires_grad_()

    def dropout(values: Tensor, share: float) -> Tensor:
        kept = torch.rand(*values.shape[:2], *[1] * (values.ndim - 2), generator=generator) > share
        return values * (kept / (1 - share))

    (_, count, width), (_, timeline_width) = (each.shape for each in inputs(np.arange(1)))
    of_scalars = initial(count, width, hidden, inputs=10 * count * width)
    of_timeline = initial(timeline_width, hidden, inputs=timeline_width)
    bias, output, intercept = (initial(size, inputs=hidden) for size in (hidden, hidden, 1))
    weights = [of_scalars, of_timeline, bias, output, intercept]
    optimizer = torch.optim.AdamW(weights, _LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: warm_up_and_decay(step, steps))
    chances = np.bincount(is_fake)[is_fake.astype(int)] ** -0.5  # halfway to balanced classes
    targets = (is_fake * (1 - _LABEL_SMOOTHING) + _LABEL_SMOOTHING / 2).astype(np.float32)
    for batch in rng.choice(len(is_fake), (steps, _BATCH_SIZE), p=chances / chances.sum()):
        scalars, timelines = map(torch.from_numpy, inputs(batch))
        units = dropout(scalars, _SCALAR_DROPOUT).flatten(1) @ of_scalars.flatten(0, 1) + bias
        units = functional.silu(units + dropout(timelines, _TIMELINE_DROPOUT) @ of_timeline)
        logits = dropout(units, _HIDDEN_DROPOUT) @ output + intercept
        loss = functional.binary_cross_entropy_with_logits(logits, torch.from_numpy(targets[batch]))
        lasso = of_scalars.flatten(1).norm(dim=1).sum() + _TIMELINE_PENALTY * of_timeline.norm()
        optimizer.zero_grad()
        (loss + penalty / len(is_fake) ** 0.5 * lasso).backward()
        optimizer.step()
        schedule.step()
    return [tensor.detach().numpy() for tensor in weights]
