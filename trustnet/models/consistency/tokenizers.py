"""The tokenizers of the dual encoders."""

from typing import Protocol

from trustnet.data.batches.pretrained import Pretrained, Tokenizer
from trustnet.data.batches.ragged import Ragged

_CHINESE_CLIP_CONTEXT = 52  # what it was trained on; its config says 512
_NO_TRUNCATION = 4096


class CaptionTokenizer(Protocol):
    """A dual encoder's tokenizer. `context` is the most tokens that the encoder reads."""

    context: int

    def __call__(self, texts: list[str]) -> Ragged:
        """Return the token ids of `texts`, truncated to the context."""

    def lengths(self, texts: list[str]) -> list[int]:
        """Return the number of tokens in each of `texts`, before truncation."""


class TransformersTokenizer:
    """The `CaptionTokenizer` of a transformers model.

    Args:
        source: The pretrained model.
    """

    def __init__(self, source: Pretrained) -> None:
        from transformers import AutoConfig

        config = source.load(AutoConfig)
        chinese_clip = config.model_type == "chinese_clip"
        self.context: int = _CHINESE_CLIP_CONTEXT if chinese_clip else config.text_config.max_position_embeddings
        # SigLIP reads its last position, so it needs the full padding that it was trained with.
        self._tokenizer = Tokenizer(source, self.context, pad=config.model_type.startswith("siglip"))

    def __call__(self, texts: list[str]) -> Ragged:
        return self._tokenizer([text.lower() for text in texts])

    def lengths(self, texts: list[str]) -> list[int]:
        return self._tokenizer.untruncated_lengths([text.lower() for text in texts])


class OpenClipTokenizer:
    """The `CaptionTokenizer` of an open_clip model.

    Args:
        source: The pretrained model.
    """

    def __init__(self, source: Pretrained) -> None:
        import open_clip

        with source.as_local_dir() as name:
            self._tokenizer = open_clip.get_tokenizer(name)
        self.context: int = self._tokenizer.context_length

    def __call__(self, texts: list[str]) -> Ragged:
        return Ragged.from_lists(self._tokenizer(texts).tolist())

    def lengths(self, texts: list[str]) -> list[int]:
        return self._tokenizer(texts, _NO_TRUNCATION, output_mask=True)[1].sum(1).tolist()
