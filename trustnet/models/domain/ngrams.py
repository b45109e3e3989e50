"""A bag of token n-grams, as in fastText. It stands in for a transformer at a small part of the cost."""

import torch
from torch import Tensor, nn

from trustnet.data.batches.ragged import Padded

_MULTIPLIER = 1_000_003  # a prime above the size of any vocabulary. Stored weights depend on it


class NgramBag(nn.Module):
    """Sums the embeddings of a text's hashed tokens and pairs of tokens.

    The sum is divided by the root of their number, so that a few telling words are not lost in a long post.

    Args:
        buckets: How many embeddings the n-grams are hashed into.
        width: Size of each.
    """

    def __init__(self, buckets: int, width: int) -> None:
        super().__init__()
        self.width = width
        # From zero, so that an n-gram that training never saw is no evidence.
        self.embeddings = nn.EmbeddingBag.from_pretrained(torch.zeros(buckets, width), freeze=False, mode="sum")

    def forward(self, tokens: Padded) -> Tensor:
        ids = tokens.values.long()
        ngrams = torch.cat([ids, (ids[:, :-1] + 1) * _MULTIPLIER + ids[:, 1:]], 1) % self.embeddings.num_embeddings
        present = torch.cat([tokens.mask, tokens.mask[:, 1:]], 1).float()
        return self.embeddings(ngrams, per_sample_weights=present / present.sum(1, keepdim=True).sqrt())
