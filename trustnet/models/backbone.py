"""A pretrained transformer that gives one vector for each text."""

import torch
from torch import Tensor, nn

from trustnet.data.pretrained import Pretrained
from trustnet.data.ragged import Padded
from trustnet.errors import InputError


class TextBackbone(nn.Module):
    """The mean of the last layer over a text's own tokens."""

    def __init__(self, source: Pretrained) -> None:
        from transformers import AutoModel

        super().__init__()
        self.transformer, report = source.load(
            AutoModel, dtype=torch.float32, use_safetensors=True, attn_implementation="sdpa", output_loading_info=True
        )
        if untrained := sorted(name for name in report["missing_keys"] if not name.startswith("pooler.")):
            raise InputError(f"{source.name} has no weights for {untrained[0]}. Name a complete text encoder.")
        self.transformer.pooler = None
        self.transformer.requires_grad_(False)

    @property
    def width(self) -> int:
        return int(self.transformer.config.hidden_size)

    def forward(self, tokens: Padded) -> Tensor:
        states = self.transformer(input_ids=tokens.values.long(), attention_mask=tokens.mask).last_hidden_state
        mask = tokens.mask[..., None]
        return (states * mask).sum(1, dtype=torch.float32) / mask.sum(1)
