"""Pretrained models by name: `owner/model`, `owner/model@revision`, or a local folder."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import xxhash

from trustnet.data.ragged import Ragged
from trustnet.errors import InputError


@dataclass(frozen=True)
class Pretrained:
    """A model pinned to its exact weights: a commit on the hub, or a digest of a local folder."""

    name: str
    revision: str

    @classmethod
    def pin(cls, reference: str) -> Self:
        name, _, revision = (reference, "", "") if Path(reference).is_dir() else reference.partition("@")
        if Path(name).is_dir():
            digest = _folder_digest(Path(name))
            if revision not in ("", digest):
                raise InputError(f"The encoder in {name} has changed since training. Restore it, or train again.")
            return cls(str(Path(name).resolve()), digest)
        if not re.fullmatch("[0-9a-f]{40}", revision):
            from huggingface_hub import hf_hub_download

            with _loading(name):
                revision = Path(hf_hub_download(name, "config.json", revision=revision or None)).parent.name
        return cls(name, revision)

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}"

    def load(self, auto_class: Any, **options: Any) -> Any:
        """Load through a transformers `Auto` class, without running any code that comes with the model."""
        with _loading(self.name):
            return auto_class.from_pretrained(self.name, revision=self.revision, trust_remote_code=False, **options)


class Tokenizer:
    def __init__(self, source: Pretrained, max_tokens: int) -> None:
        from transformers import AutoTokenizer

        tokenizer = source.load(AutoTokenizer)
        self._backend = tokenizer.backend_tokenizer
        self._backend.no_padding()
        self._backend.enable_truncation(min(max_tokens, tokenizer.model_max_length))

    def __call__(self, texts: Sequence[str]) -> Ragged:
        return Ragged.from_lists([encoding.ids for encoding in self._backend.encode_batch_fast(texts)])


def _folder_digest(folder: Path) -> str:
    digest = xxhash.xxh3_128()
    for path in sorted(folder.iterdir()):
        if path.suffix in (".safetensors", ".json", ".txt", ".model"):
            with path.open("rb") as file:
                while block := file.read(1 << 24):
                    digest.update(block)
    return digest.hexdigest()


@contextmanager
def _loading(name: str) -> Iterator[None]:
    from transformers.utils import logging

    # transformers lists every pre-training head that a bare encoder leaves unused.
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(
            f"The model {name} cannot be loaded: {str(error).splitlines()[0]} "
            "Check the name and the connection to huggingface.co, or name a local folder."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
