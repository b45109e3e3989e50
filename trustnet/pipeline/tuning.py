"""Fine-tuning's optional step: train the top layers of a text encoder on the new labels."""

from dataclasses import replace

import numpy as np
import polars as pl

from trustnet.core.errors import InputError
from trustnet.data.accounts import Accounts
from trustnet.data.batches.prepare import prepare_windows
from trustnet.data.batches.pretrained import Pretrained, Tokenizer
from trustnet.data.labels import GENUINE, require_both_classes
from trustnet.data.splits import is_held_out
from trustnet.data.windows import cut_windows
from trustnet.features.text.semantics import DEFAULT_ENCODER
from trustnet.features.text.tuned import NAME, TunedTextFeatures
from trustnet.models.domain.module import DomainModule
from trustnet.pipeline.extraction import fingerprints
from trustnet.pipeline.model_folder import Model
from trustnet.training.fitting import fit_weights

_POSTS_EACH, _MIN_PER_CLASS = 32, 6


def with_tuned_encoder(
    model: Model, accounts: Accounts, layers: int, encoder: str | None, device: str, seed: int = 0
) -> tuple[Model, np.ndarray]:
    """Return the model with a tuned text encoder, and the fingerprints of the accounts that trained it.

    Half of each class trains the encoder. The other half is held out, so that the stack can weigh it fairly.

    Args:
        model: The model to extend.
        accounts: The labelled input.
        layers: How many top layers to train.
        encoder: The pretrained text encoder. By default a multilingual one.
        device: Where encoders run: `auto`, `cpu`, `cuda` or `cuda:N`.
        seed: Seed of its training.
    """
    if NAME in model.method.features:
        raise InputError("This model has a tuned encoder already. Fine-tune the model that it came from.")
    labelled = accounts.users.filter(~is_held_out(accounts.users)).drop_nulls("label").sort("user_id")
    require_both_classes(labelled["label"], _MIN_PER_CLASS)
    encoder_users = labelled.filter(pl.int_range(pl.len()).over(pl.col("label") == GENUINE) % 2 == 0)
    source, group = Pretrained.pin(encoder or DEFAULT_ENCODER), TunedTextFeatures(checkpoint="domain")
    windows = cut_windows(replace(accounts, users=encoder_users), _POSTS_EACH)
    tensors = prepare_windows(windows, ["texts"], Tokenizer(source, group.max_tokens))
    module = DomainModule("adapters", layers, rank=8, learning_rate=5e-4, balance=1.0)
    group.weights = fit_weights(
        module,
        replace(tensors, tokenizer=str(source)),
        "texts",
        device=device,
        batch_size=4,
        epochs=8,
        patience=2,
        seed=seed,
    )
    method = model.method.model_copy(update={"features": model.method.features | {NAME: group.model_dump()}})
    return replace(model, method=method, groups=model.groups | {NAME: group}), fingerprints(encoder_users)
