"""The account network."""

import math
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from trustnet.data.batches.batch import KINDS, Batch
from trustnet.data.batches.pretrained import Pretrained
from trustnet.data.batches.ragged import Padded
from trustnet.data.batches.tensors import POST_FIELDS
from trustnet.models.account.characters import SHAPE_WIDTH, WORDING_WIDTH, CharacterEncoder
from trustnet.models.account.tokens import GAP_CLASSES, FeatureEmbedding, PostTokens
from trustnet.models.adapters import add_adapters
from trustnet.models.backbone import TextBackbone
from trustnet.models.network import Network

TextTuning = Literal["frozen", "adapters", "full"]

RUN_LENGTH = 32  # posts attend to those of their own run, so that time grows with the posts, not with their square
_HEADS, _ADAPTED_LAYERS, _ADAPTER_RANK = 4, 2, 8


class PostStates(NamedTuple):
    """The transformer's output for each post, in runs."""

    values: Tensor  # [windows, runs, posts, state width]
    places: Padded  # [windows, runs, posts], each post's place in its window

    def pooled(self, dimensions: tuple[int, ...] = (1, 2)) -> Tensor:
        """Return the mean state over `dimensions`, by default that of each window."""
        mask = self.places.mask[..., None]
        return (self.values * mask).sum(dimensions, dtype=torch.float32) / mask.sum(dimensions).clamp(min=1)


class TrainingOutputs(nn.Module):
    """The output layer of each training task. They are saved too, so that training can go on from saved weights."""

    def __init__(self, width: int, text_width: int, features: int) -> None:
        super().__init__()
        self.timeline, self.text = nn.Linear(width, width // 2), nn.Linear(text_width, text_width)
        self.gap, self.kind = nn.Linear(width, GAP_CLASSES), nn.Linear(width, len(KINDS))
        self.features, self.label = nn.Linear(width, features), nn.Linear(width, 1)
        for tensor in self.label.parameters():  # it stays zero until labels train it
            nn.init.zeros_(tensor)


class AccountNet(Network):
    """A transformer over an account's posts, pooled with its profile and named features into one embedding.

    Args:
        columns: The names of the scalar features.
        feature_groups: The feature groups that give them, and the posts' topics and signals.
        text_encoder: A pretrained encoder's hub name or folder. By default hashed character n-grams.
        text_tuning: What trains of a pretrained encoder.
        text_bits: The table of n-grams has 2 ** text_bits rows.
        width: The size of a post's token.
        layers: The transformer's layers.
        embedding_width: The size of a post's state, and of the embedding.
    """

    name = "account"

    def __init__(
        self,
        columns: list[str],
        feature_groups: list[str],
        text_encoder: str | None = None,
        text_tuning: TextTuning = "frozen",
        text_bits: int = 16,
        width: int = 96,
        layers: int = 2,
        embedding_width: int = 128,
    ) -> None:
        super().__init__()
        self.text: CharacterEncoder | _PretrainedText
        if text_encoder is None:
            self.text, text_widths = CharacterEncoder(text_bits), [WORDING_WIDTH, SHAPE_WIDTH]
        else:
            source = Pretrained.pin(text_encoder)
            self.text, text_encoder = _PretrainedText(source, text_tuning, width), str(source)
            text_widths = [width]
        self.settings = {
            "columns": columns,
            "feature_groups": feature_groups,
            "text_encoder": text_encoder,
            "text_tuning": text_tuning,
            "text_bits": text_bits,
            "width": width,
            "layers": layers,
            "embedding_width": embedding_width,
        }
        self.tokens = PostTokens(text_widths, width)
        self.layers = nn.ModuleList(_Layer(width) for _ in range(layers))
        self.state = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, embedding_width), nn.GELU())
        self.features = FeatureEmbedding(len(columns), embedding_width)
        self.profile_text = nn.Linear(sum(text_widths), embedding_width, bias=False)
        self.fusion = nn.Sequential(
            nn.Linear(3 * embedding_width, 2 * embedding_width),
            nn.GELU(),
            nn.Linear(2 * embedding_width, embedding_width),
            nn.LayerNorm(embedding_width, elementwise_affine=False),
        )
        self.outputs = TrainingOutputs(embedding_width, sum(text_widths), len(columns))

    def forward(self, batch: Batch) -> Tensor:
        """Return the embedding of each window of `batch`."""
        texts = self.text_vectors(batch)
        return self.embed(self.post_states(batch, texts).pooled(), batch, texts)

    def text_vectors(self, batch: Batch) -> Tensor:
        """Return a vector for each distinct text of `batch`, and a last one of zeros."""
        vectors = self.text(batch["characters"] if isinstance(self.text, CharacterEncoder) else batch["texts"])
        return functional.pad(vectors.float(), (0, 0, 0, 1))

    def post_states(self, batch: Batch, texts: Tensor, min_runs: int = 1, worded: Tensor | None = None) -> PostStates:
        """Return the state of each post.

        Args:
            batch: The windows.
            texts: The result of `text_vectors`.
            min_runs: The fewest runs into which a window is split.
            worded: For each window, whether its wording is read, or only its shape and likeness. By default it is.
        """
        places = _runs(batch["posts"], min_runs)
        windows, runs, length = places.mask.shape
        fields = {name: batch["text_slots" if name == "texts" else name] for name in POST_FIELDS}  # type: ignore[literal-required]
        posts = {name: in_runs(field, places) for name, field in fields.items()}
        of_runs = None if worded is None else worded.repeat_interleave(runs)
        states = self.tokens(posts, looked_up(posts["texts"], texts), of_runs)
        # An empty run attends to its first padding, so that no softmax is over nothing.
        attended = places.mask.flatten(0, 1) | (torch.arange(length, device=texts.device) == 0)
        for layer in self.layers:
            states = layer(states, attended)
        return PostStates(self.state(states).unflatten(0, (windows, runs)), places)

    def embed(self, timeline: Tensor, batch: Batch, texts: Tensor) -> Tensor:
        """Return the embedding of each window.

        Args:
            timeline: Its mean post state.
            batch: The windows.
            texts: The result of `text_vectors`.
        """
        about = looked_up(batch["profile_text_slots"], texts).values.sum(1)
        parts = [timeline, functional.gelu(self.features(batch["profile"])), functional.gelu(self.profile_text(about))]
        return self.fusion(torch.cat([part.float() for part in parts], 1))


def looked_up(slots: Padded, texts: Tensor) -> Padded:
    """Return the vector among `texts` of each of `slots`, with zeros where there is no text."""
    return Padded(functional.embedding(slots.values.where(slots.mask, len(texts) - 1), texts), slots.mask)


class _PretrainedText(nn.Module):
    def __init__(self, source: Pretrained, tuning: TextTuning, width: int) -> None:
        super().__init__()
        self.backbone = TextBackbone(source).requires_grad_(tuning == "full")
        if tuning == "adapters":
            add_adapters(self.backbone, _ADAPTED_LAYERS, _ADAPTER_RANK)
        self.projection = nn.Sequential(nn.Linear(self.backbone.width, width), nn.LayerNorm(width))

    def forward(self, buckets: list[Padded]) -> Tensor:
        nothing = self.projection[0].weight.new_zeros(0, self.backbone.width)  # type: ignore[operator]
        return self.projection(torch.cat([nothing, *map(self.backbone, buckets)]))


class _Layer(nn.Module):
    """A pre-norm transformer layer."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query_key_value = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.output = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, states: Tensor, attended: Tensor) -> Tensor:
        query, key, value = self.query_key_value(states).unflatten(2, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(query, key, value, attended[:, None, None])
        states = states + self.output(mixed.transpose(1, 2).flatten(2))
        return states + self.mlp(states)


def _runs(posts: Tensor, min_runs: int) -> Padded:
    """Split each window's posts into the fewest equal runs, and return `[windows, runs, posts]` places."""
    counts, longest = posts.sum(1)[:, None, None], max(1, posts.shape[1])
    most = max(min_runs, math.ceil(longest / RUN_LENGTH))
    runs = ((counts + RUN_LENGTH - 1) // RUN_LENGTH).clamp(min=min_runs)
    run = torch.arange(most, device=posts.device)[:, None]
    places = run * counts // runs + torch.arange(min(RUN_LENGTH, math.ceil(longest / min_runs)), device=posts.device)
    return Padded(places, (places < (run + 1) * counts // runs) & (run < runs)).only(True)


def in_runs(field: Padded, places: Padded) -> Padded:
    """Rearrange a `[windows, posts]` `field` into `[windows * runs, posts]`, by the `places` of `PostStates`."""
    if not field.mask.shape[1]:
        field = Padded(*(part.new_zeros(len(part), 1, *part.shape[2:]) for part in field))
    window = torch.arange(len(places.mask), device=places.mask.device)[:, None, None]
    gathered = Padded(*(part[window, places.values].flatten(0, 1) for part in field))
    inside = places.mask.flatten(0, 1)
    return gathered.only(inside if gathered.mask.ndim == 2 else inside[..., None])
