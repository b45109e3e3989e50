"""Summarisation of long posts."""

from collections.abc import Iterator
from typing import Any

import torch

from trustnet.data.batches.pretrained import Pretrained
from trustnet.data.batches.ragged import Ragged, length_buckets
from trustnet.models.consistency.pegasus import PegasusWordPiece

_MAX_TOKENS = 512
_TOKEN_BUDGET = {"cpu": 4096, "cuda": 32768}


class Summariser:
    """A pretrained seq2seq model with greedy decoding.

    Args:
        source: The pretrained model.
        device: Where it runs.
        dtype: Its floating-point type.
    """

    def __init__(self, source: Pretrained, device: torch.device, dtype: torch.dtype) -> None:
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        self.device = device
        self.model = source.load_model(AutoModelForSeq2SeqLM).to(device, dtype)
        config = self.model.config
        self.max_tokens = min(_MAX_TOKENS, getattr(config, "max_position_embeddings", _MAX_TOKENS))
        # T5 is told its task by a prefix, which its config gives.
        self.prefix = (getattr(config, "task_specific_params", None) or {}).get("summarization", {}).get("prefix", "")
        vocabulary = source.folder("vocab.txt") / "vocab.txt" if config.model_type == "pegasus" else None
        self.word_piece = PegasusWordPiece(vocabulary) if vocabulary and vocabulary.is_file() else None
        self.tokenizer: Any = source.load(AutoTokenizer) if self.word_piece is None else None

    def __call__(self, texts: list[str], max_new_tokens: int) -> Iterator[dict[str, str]]:
        """Yield a mapping from text to summary for each batch.

        Args:
            texts: The texts to summarise.
            max_new_tokens: The longest summary.
        """
        tokens = Ragged.from_lists([self._encode(self.prefix + text) for text in texts])
        for rows in length_buckets(tokens.lengths(), _TOKEN_BUDGET[self.device.type]):
            ids, mask = tokens.pad(rows).to(self.device)
            summaries = self.model.generate(
                input_ids=ids.long(),
                attention_mask=mask.long(),
                max_new_tokens=max_new_tokens,
                max_length=None,
                min_length=0,
                num_beams=1,
                do_sample=False,
            )
            yield {texts[row]: self._decode(summary) for row, summary in zip(rows, summaries.tolist(), strict=True)}

    def _encode(self, text: str) -> list[int]:
        if self.word_piece is not None:
            return self.word_piece.encode(text, self.max_tokens)
        return self.tokenizer(text, truncation=True, max_length=self.max_tokens).input_ids

    def _decode(self, ids: list[int]) -> str:
        if self.word_piece is not None:
            return self.word_piece.decode(ids)
        return self.tokenizer.decode(ids, skip_special_tokens=True)
