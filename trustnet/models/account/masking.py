"""What is hidden from the account network in training. It depends only on each window's seed."""

from typing import cast

from torch import Tensor

from trustnet.data.batches.batch import Batch
from trustnet.data.batches.sampling import uniform

_MODALITY_DROPOUT, _HIDDEN_POSTS = 0.1, 0.15
_MOST_HIDDEN_FEATURES, _ALL_FEATURES_HIDDEN = 0.7, 0.15
_MODALITIES = (
    ("gaps", "clock"),
    ("text_slots", "topics"),
    ("clients",),
    ("counts",),
    ("signals",),
    ("profile_text_slots",),
)


def masked(batch: Batch) -> tuple[Batch, Tensor]:
    """Return `batch` with random modalities and features hidden, and the posts whose pause and kind are hidden too."""
    seeds, fields = batch["seeds"], cast(dict, dict(batch))
    kept = uniform(seeds, 0, len(_MODALITIES)) > _MODALITY_DROPOUT
    # A timeline keeps its times or its texts.
    kept[:, 0] |= ~(kept[:, 1] & batch["text_slots"].mask.any(1))
    kept[:, 1] |= ~batch["gaps"].mask.any(1)
    for names, own in zip(_MODALITIES, kept.T, strict=True):
        fields |= {name: fields[name].only(own.view(-1, *[1] * (fields[name].mask.ndim - 1))) for name in names}
    hidden = uniform(seeds, 1, batch["posts"].shape[1]) < _HIDDEN_POSTS
    fields |= {name: fields[name].only(~hidden) for name in ("gaps", "kinds")}
    share, keeps_any = uniform(seeds, 2) * _MOST_HIDDEN_FEATURES, uniform(seeds, 3) > _ALL_FEATURES_HIDDEN
    fields["profile"] = batch["profile"].only((uniform(seeds, 4, batch["profile"].mask.shape[1]) > share) & keeps_any)
    return cast(Batch, fields), hidden
