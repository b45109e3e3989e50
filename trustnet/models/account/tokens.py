"""The inputs of the account network: a token for each post, and a vector of the account's scalar features."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from trustnet.data.batches.batch import COUNTS, KINDS, NAME_BUCKETS, SIGNALS
from trustnet.data.batches.ragged import Padded
from trustnet.models.network import signed_log

GAP_CLASSES = 28
_LONGEST_GAP = 13.5  # the logarithm of 17 months, in minutes
_FREQUENCIES = 4
_MAX_DEVIATIONS = 5.0
_REPETITIONS = 5


def log_gaps(minutes: Tensor) -> Tensor:
    """Return the logarithm of pauses of `minutes`. Those under a minute are alike, since many clocks lack seconds."""
    return minutes.clamp(min=1).log().clamp(max=_LONGEST_GAP)


def gap_classes(minutes: Tensor) -> Tensor:
    """Return which of `GAP_CLASSES` each pause of `minutes` falls in."""
    return (2 * log_gaps(minutes)).long()


class PostTokens(nn.Module):
    """Embeds each post of a run: its text, pause, hour, kind, counts, app and signals, and its likeness to the others.

    No token depends on the time zone. An unknown modality adds nothing.

    Args:
        text_widths: The widths of the parts of a text vector. Likeness is measured in each.
        width: The size of a token.
    """

    def __init__(self, text_widths: list[int], width: int) -> None:
        super().__init__()
        self.text_widths = text_widths
        numbers = 3 * len(text_widths) + _REPETITIONS + 8 + 2 * len(COUNTS)
        self.text, self.numbers = nn.Linear(sum(text_widths), width, bias=False), nn.Linear(numbers, width)
        self.gap, self.kind = nn.Embedding(GAP_CLASSES, width), nn.Embedding(len(KINDS), width)
        self.client, self.topic = nn.Embedding(NAME_BUCKETS, width), nn.Embedding(NAME_BUCKETS, width)
        self.signals = nn.Linear(2 * len(SIGNALS), width, bias=False)
        for table in (self.gap, self.kind):
            nn.init.normal_(table.weight, std=0.3)
        for layer in (self.client, self.topic, self.signals):  # so that an input that training never met adds nothing
            nn.init.zeros_(layer.weight)

    def forward(self, posts: dict[str, Padded], texts: Padded, worded: Tensor | None) -> Tensor:
        """Return `[runs, posts, width]` tokens.

        Args:
            posts: The fields of a batch, as `[runs, posts]`.
            texts: The vector of each post's text, with a `[runs, posts]` mask.
            worded: For each run, whether the first part of its text vectors is read. Likeness uses it either way.
        """
        gaps, clock, counts, signals = posts["gaps"], posts["clock"], posts["counts"], posts["signals"]
        numbers = [
            *(each for part in texts.values.split(self.text_widths, 2) for each in _likeness(part, texts.mask, gaps)),
            *_rhythm(gaps, clock),
            _repetition(posts["clients"], NAME_BUCKETS),
            texts.mask,
            *(counts.values.clamp(min=0).log1p() / 2).unbind(2),
            *counts.mask.unbind(2),
        ]
        read = texts.values
        if worded is not None:
            read = read * (
                worded[:, None, None] | (torch.arange(read.shape[2], device=read.device) >= self.text_widths[0])
            )
        tokens = self.text(read) + self.numbers(torch.stack([each.float() for each in numbers], 2))
        tokens = tokens + self.signals(torch.cat([signals.values, signals.mask], 2))
        categories = {
            self.gap: Padded(gap_classes(gaps.values), gaps.mask),
            self.kind: posts["kinds"],
            self.client: posts["clients"],
            self.topic: posts["topics"],
        }
        return sum((table(own.values.int()) * own.mask[..., None] for table, own in categories.items()), tokens)


def _likeness(vectors: Tensor, known: Tensor, gaps: Padded) -> list[Tensor]:
    """Each text's mean and greatest cosine with the others of its run, and its cosine with the one before it."""
    vectors = functional.normalize(vectors, dim=2)
    cosines = (vectors @ vectors.mT) * (1 - torch.eye(known.shape[1], device=known.device))
    others = (known.sum(1, keepdim=True) - 1).clamp(min=1)
    previous = functional.pad(cosines.diagonal(-1, 1, 2), (1, 0)) * gaps.mask
    return [3 * cosines.sum(2) / others, 3 * cosines.amax(2), 3 * previous]


def _rhythm(gaps: Padded, clock: Padded) -> list[Tensor]:
    logs, minute = log_gaps(gaps.values), clock.values.long()
    follows_gap = gaps.mask & functional.pad(gaps.mask, (1, -1))
    change = (logs - functional.pad(logs, (1, -1))) * follows_gap
    # The hour is measured from the run's own mean hour.
    angle = minute * (2 * math.pi / 1440)
    cosine, sine = angle.cos() * clock.mask, angle.sin() * clock.mask
    mean_cosine, mean_sine = (each.sum(1, True) / clock.mask.sum(1, True).clamp(min=1) for each in (cosine, sine))
    separate = clock.only(logs > 1)  # a burst would share a minute without any schedule
    return [
        logs / 4,
        change / 3,
        change.abs().clamp(max=0.5) * 2,
        2 * (cosine * mean_cosine + sine * mean_sine),
        2 * (sine * mean_cosine - cosine * mean_sine),
        clock.mask,
        (minute % 15 <= 1) & separate.mask,
        _repetition(Padded((20 * logs).round(), gaps.mask).only(logs > 1), 20 * GAP_CLASSES // 2),
        _repetition(Padded(minute % 60, separate.mask), 60),
        _repetition(Padded(minute // 3, separate.mask), 480),
        _repetition(Padded(minute // 60, separate.mask), 24),
    ]


def _repetition(values: Padded, classes: int) -> Tensor:
    """How many of the run's other posts have the same value: the square root of their share, times three."""
    index, known = values.values.long(), values.mask.float()
    copies = known.new_zeros(len(known), classes).scatter_add_(1, index, known).gather(1, index)
    return 3 * ((copies - 1).clamp(min=0) / known.sum(1, keepdim=True).clamp(min=4)).sqrt() * known


class FeatureEmbedding(nn.Module):
    """Periodic embeddings of standardised scalars (Gorishniy et al. 2022), summed. A missing scalar adds nothing.

    Args:
        features: How many scalars there are.
        width: The size of the output.
    """

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.mean, self.deviation = nn.Buffer(torch.zeros(features)), nn.Buffer(torch.ones(features))
        self.frequencies = nn.Parameter(torch.randn(features, _FREQUENCIES))
        self.weight = nn.Parameter(torch.randn(features, 1 + 2 * _FREQUENCIES, width) * 0.03)

    def fit_scaling(self, rows: Tensor) -> None:
        """Fit the mean and the standard deviation of each feature on `rows`, which have NaN for missing values."""
        logged = signed_log(rows)
        self.mean.copy_(logged.nanmean(0).nan_to_num())
        self.deviation.copy_((logged - self.mean).square().nanmean(0).sqrt().nan_to_num(1).clamp(min=0.02))

    def standardised(self, rows: Padded) -> Tensor:
        """Return `rows` as clipped standard scores, with zero for missing values."""
        return ((signed_log(rows.values) - self.mean) / self.deviation).clamp(
            -_MAX_DEVIATIONS, _MAX_DEVIATIONS
        ) * rows.mask

    def forward(self, rows: Padded) -> Tensor:
        scores = self.standardised(rows)[..., None]
        angles = scores * self.frequencies
        basis = torch.cat([scores, angles.sin(), angles.cos() - 1], 2)
        return basis.flatten(1) @ self.weight.flatten(0, 1)
