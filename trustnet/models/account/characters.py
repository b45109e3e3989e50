"""The light text encoder: bags of hashed n-grams, as in fastText. It needs no vocabulary and no download."""

import unicodedata
from functools import cache

import torch
from torch import Tensor, nn

from trustnet.data.batches.ragged import Ragged

WORDING_WIDTH, SHAPE_WIDTH = 48, 32
_WORDING_NGRAMS, _SHAPE_NGRAMS = (1, 2, 4), (1, 2, 3, 4)
_SHAPE_BITS = 13
_MULTIPLIERS = (0x4F1BBCDD, 0x6C8E9CF5, 0x5BD1E995, 0x27D4EB2F)  # saved weights depend on these
_SHAPES = {"Lu": "A", "L": "a", "M": "a", "N": "0", "Z": " ", "So": "☺", "Cs": "☺", "Sk": "☺", "Cn": "☺", "Co": "☺"}


class CharacterEncoder(nn.Module):
    """Gives each text a vector of its wording, joined with one of its shape.

    The shape of "Win $500 now!" is "Aa $0 a!". Unlike wording, it means much the same in every language.

    Args:
        bits: The table of wording n-grams has 2 ** bits rows.
    """

    width = WORDING_WIDTH + SHAPE_WIDTH

    def __init__(self, bits: int) -> None:
        super().__init__()
        self.wording = _bag(2**bits, WORDING_WIDTH)
        self.shape = _bag(2**_SHAPE_BITS, SHAPE_WIDTH)
        self.folding = nn.Buffer(_folding(), persistent=False)

    def forward(self, texts: Ragged) -> Tensor:
        units = texts.values.int() & 0xFFFF
        lower, shape = (row.index_select(0, units) for row in self.folding)
        starts_run = (shape != shape.roll(1)) | (shape == 0)
        shape_offsets = nn.functional.pad(starts_run.cumsum(0), (1, 0))[texts.offsets]
        vectors = (
            _mean_of_ngrams(self.wording, lower, texts.offsets, _WORDING_NGRAMS),
            _mean_of_ngrams(self.shape, shape[starts_run], shape_offsets, _SHAPE_NGRAMS),
        )
        return torch.cat([nn.functional.layer_norm(each, each.shape[1:], eps=1e-8) for each in vectors], 1)


def _bag(rows: int, width: int) -> nn.EmbeddingBag:
    bag = nn.EmbeddingBag(rows, width, mode="sum", include_last_offset=True)  # the layer norm makes it a mean
    nn.init.normal_(bag.weight, std=0.05)
    return bag


def _mean_of_ngrams(bag: nn.EmbeddingBag, units: Tensor, offsets: Tensor, sizes: tuple[int, ...]) -> Tensor:
    """Hash the n-grams that end at each unit, by multiply-shift, and pool those of each text."""
    shift, sums, hashes = 32 - bag.num_embeddings.bit_length(), torch.zeros_like(units), []
    for back, multiplier in enumerate(_MULTIPLIERS[: max(sizes)]):
        sums = sums + (units.roll(back) + 1) * multiplier
        if back + 1 in sizes:
            hashes.append(sums >> shift & bag.num_embeddings - 1)
    return bag(torch.stack(hashes, 1).flatten(), offsets * len(sizes))


@cache
def _folding() -> Tensor:
    """The lower case and the shape of each UTF-16 code unit, as two rows. Digits become 0, and wide forms narrow."""
    rows = []
    for code in range(2**16):
        narrow = unicodedata.normalize("NFKC", chr(code))
        character = narrow if len(narrow) == 1 and ord(narrow) < 2**16 else chr(code)
        category = unicodedata.category(character)
        shape = _SHAPES.get(category) or _SHAPES.get(category[0]) or {"。": ".", "、": ","}.get(character, character)
        rows.append((ord("0" if category == "Nd" else character.lower()[0]), ord(shape)))
    return torch.tensor(rows).T.contiguous()
