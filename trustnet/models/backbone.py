"""A pretrained text encoder with mean pooling."""

import torch
from torch import Tensor

from trustnet.data.batches.pretrained import Pretrained
from trustnet.data.batches.ragged import Padded
from trustnet.models.adapters import layer_stacks
from trustnet.models.network import Backbone


class TextBackbone(Backbone):
    """A transformer whose output is the mean of its last hidden states over a text's tokens.

    Args:
        source: The pretrained model.
        contextual: If not, its layers are dropped, and the states are the tokens' embeddings.
    """

    def __init__(self, source: Pretrained, contextual: bool = True) -> None:
        super().__init__()
        self.transformer = source.load_model()
        self.transformer.pooler = None
        for stack in () if contextual else layer_stacks(self.transformer):
            del stack[:]
        self.width: int = self.transformer.config.hidden_size

    def forward(self, tokens: Padded) -> Tensor:
        states = self.transformer(input_ids=tokens.values.long(), attention_mask=tokens.mask).last_hidden_state
        mask = tokens.mask[..., None]
        return (states * mask).sum(1, dtype=torch.float32) / mask.sum(1)

    def calibrate(self, generator: torch.Generator) -> None:
        tokens = torch.randint(self.transformer.config.vocab_size, (8, 32), generator=generator)
        self(Padded(tokens, torch.ones_like(tokens, dtype=torch.bool)))
