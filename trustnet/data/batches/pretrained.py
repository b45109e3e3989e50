"""Loading of pretrained models and tokenizers from the hub or from a folder."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
import xxhash

from trustnet.core.errors import InputError
from trustnet.data.batches.ragged import Ragged


@dataclass(frozen=True)
class Pretrained:
    """A pretrained model, pinned to its exact weights.

    Args:
        name: A hub name or a folder.
        revision: A commit on the hub, or a digest of the folder.
    """

    name: str
    revision: str

    @classmethod
    def pin(cls, reference: str, config_file: str = "config.json") -> Self:
        """Resolve a reference to an exact revision.

        Args:
            reference: `owner/model`, `owner/model@revision` or a folder.
            config_file: The file that is fetched to find the commit.
        """
        name, _, revision = (reference, "", "") if Path(reference).is_dir() else reference.partition("@")
        if Path(name).is_dir():
            digest = _folder_digest(Path(name))
            if revision not in ("", digest):
                raise InputError(f"The encoder in {name} has changed since training. Restore it, or train again.")
            return cls(str(Path(name).resolve()), digest)
        if not re.fullmatch("[0-9a-f]{40}", revision):
            from huggingface_hub import hf_hub_download

            with _loading(name):
                revision = Path(hf_hub_download(name, config_file, revision=revision or None)).parent.name
        return cls(name, revision)

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}"

    def load(self, auto_class: Any, **options: Any) -> Any:
        """Load through transformers, without running any code that comes with the model.

        Args:
            auto_class: An `Auto` class of transformers.
            **options: Passed to `from_pretrained`.
        """
        with _loading(self.name):
            return auto_class.from_pretrained(self.name, revision=self.revision, trust_remote_code=False, **options)

    def load_model(self, auto_class: Any = None) -> Any:
        """Load the model frozen and in float32. Missing weights raise `InputError`, since they would be random.

        Args:
            auto_class: An `Auto` class of transformers, by default `AutoModel`.
        """
        from transformers import AutoModel

        model, report = self.load(auto_class or AutoModel, dtype=torch.float32, output_loading_info=True)
        if untrained := sorted(name for name in report["missing_keys"] if "pooler." not in name):
            raise InputError(f"{self.name} has no weights for {untrained[0]}. Name a complete model.")
        return model.requires_grad_(False)

    def folder(self, *patterns: str) -> Path:
        """Download some of the model's files, and return their folder.

        Args:
            *patterns: Glob patterns of the files.
        """
        from huggingface_hub import snapshot_download

        if Path(self.name).is_dir():
            return Path(self.name)
        with _loading(self.name):
            return Path(snapshot_download(self.name, revision=self.revision, allow_patterns=list(patterns)))

    @contextmanager
    def as_local_dir(self) -> Iterator[str]:
        """Yield the name under which timm and open_clip load exactly this revision."""
        folder = self.folder("*.json", "*.txt", "*.model", "*.safetensors")
        if not any(folder.glob("*.safetensors")):
            folder = self.folder("*.bin")
        if any(b"trust_remote_code" in path.read_bytes() for path in folder.glob("*config.json")):
            raise InputError(f"{self.name} asks to run code of its own. Name another model.")
        with _loading(self.name):
            yield f"local-dir:{folder}"


class Tokenizer:
    """A pretrained model's fast tokenizer, which returns ragged token ids.

    Args:
        source: The pretrained model.
        max_tokens: The length at which texts are truncated.
        pad: Whether every text is padded to that length.
    """

    def __init__(self, source: Pretrained, max_tokens: int, pad: bool = False) -> None:
        from transformers import AutoTokenizer

        tokenizer = source.load(AutoTokenizer)
        self._backend, self._max_tokens = tokenizer.backend_tokenizer, min(max_tokens, tokenizer.model_max_length)
        self._padding = [tokenizer.pad_token_id] * self._max_tokens if pad else []
        self._backend.no_padding()

    def __call__(self, texts: Sequence[str]) -> Ragged:
        self._backend.enable_truncation(self._max_tokens)
        rows = [encoding.ids for encoding in self._backend.encode_batch_fast(texts)]
        return Ragged.from_lists([ids + self._padding[len(ids) :] for ids in rows] if self._padding else rows)

    def untruncated_lengths(self, texts: Sequence[str]) -> list[int]:
        """Return the number of tokens in each text, before truncation.

        Args:
            texts: The texts to measure.
        """
        self._backend.no_truncation()
        return list(map(len, self._backend.encode_batch_fast(texts)))


def _folder_digest(folder: Path) -> str:
    digest = xxhash.xxh3_128()
    for path in sorted(folder.iterdir()):
        if path.suffix in (".safetensors", ".bin", ".json", ".txt", ".model"):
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
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"The model {name} cannot be loaded: {str(error).splitlines()[0]} "
            "Check the name and the connection to huggingface.co, or name a local folder."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
