"""What is hidden from the account network in training. It depends only on each window's seed."""

from typing import NamedTuple, cast

import torch
from torch import Tensor

from trustnet.data.batches.batch import Batch
from trustnet.data.batches.sampling import uniform

_MODALITY_DROPOUT, _HIDDEN_POSTS = 0.1, 0.15
# Predicting the features of posts from the profile, and the reverse, teaches what carries over to other platforms.
_PROFILE_DROPOUT, _POST_FEATURE_DROPOUT, _MOST_HIDDEN_FEATURES = 0.2, 0.4, 0.6
_WORDING_DROPOUT = 0.5  # wording alone would tell timelines apart, and leave behaviour unlearnt
_MODALITIES = (
    ("gaps", "clock"),
    ("text_slots", "topics"),
    ("clients",),
    ("counts",),
    ("signals",),
    ("profile_text_slots",),
)


class Masked(NamedTuple):
    """A batch with random modalities and features hidden."""

    batch: Batch
    hidden: Tensor  # [windows, posts], the posts whose pause and kind are hidden too
    worded: Tensor  # [windows], where the wording of texts is read, and not only their shape and likeness


def masked(batch: Batch, is_of_posts: Tensor) -> Masked:
    """Hide random parts of `batch`. `is_of_posts` says which of its features are computed from posts."""
    seeds, fields = batch["seeds"], cast(dict, dict(batch))
    kept = uniform(seeds, 0, len(_MODALITIES)) > _MODALITY_DROPOUT
    # A timeline keeps its times or its texts.
    kept[:, 0] |= ~(kept[:, 1] & batch["text_slots"].mask.any(1))
    kept[:, 1] |= ~batch["gaps"].mask.any(1)
    for names, own in zip(_MODALITIES, kept.T, strict=True):
        fields |= {name: fields[name].only(own.view(-1, *[1] * (fields[name].mask.ndim - 1))) for name in names}
    hidden = uniform(seeds, 1, batch["posts"].shape[1]) < _HIDDEN_POSTS
    fields |= {name: fields[name].only(~hidden) for name in ("gaps", "kinds")}
    share, of_profile, of_posts, wording = uniform(seeds, 2, 4).split(1, 1)
    has_source = torch.where(is_of_posts, of_posts > _POST_FEATURE_DROPOUT, of_profile > _PROFILE_DROPOUT)
    fields["profile"] = batch["profile"].only(
        has_source & (uniform(seeds, 3, len(is_of_posts)) > share * _MOST_HIDDEN_FEATURES)
    )
    return Masked(cast(Batch, fields), hidden, wording[:, 0] > _WORDING_DROPOUT)
