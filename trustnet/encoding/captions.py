"""A post as texts that fit a dual encoder's context."""

import hashlib
import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import numpy as np

from trustnet.data.batches.pretrained import Pretrained
from trustnet.encoding.cache import content_key
from trustnet.encoding.runner import Runner
from trustnet.models.consistency.encoders import load_tokenizer
from trustnet.models.consistency.tokenizers import CaptionTokenizer

LongPosts = Literal["windows", "summary", "truncate"]

_MAX_WINDOWS = 8
_MAX_CHARACTERS = 4000
_SENTENCE_END = re.compile(r"(?<=[。！？；…】\n])(?![。！？…”])|(?<=[.!?;] )")
_CLAUSE_END = re.compile(r"(?<=[，、：])|(?<=[,:] )")


class Captioner:
    """A post that fits is its own caption. A longer one gives its windows of sentences, or its summary."""

    def __init__(
        self, runner: Runner, source: Pretrained, library: str, long_posts: LongPosts, summariser: Pretrained | None
    ) -> None:
        self.runner, self.source, self.library = runner, source, library
        self.long_posts, self.summariser = long_posts, summariser
        self.cache = runner.cache(
            input="encrypted captions", long_posts=long_posts, summariser=summariser and summariser.revision
        )

    @cached_property
    def tokenizer(self) -> CaptionTokenizer:
        return load_tokenizer(self.source, self.library)

    def __call__(self, posts: list[str]) -> list[list[str]]:
        keys = list(map(content_key, posts))
        stored = self.cache.read(keys)
        if missing := list({post: None for post, key in zip(posts, keys, strict=True) if key not in stored}):
            for done in self._caption(missing):
                entries = {content_key(post): _xor(json.dumps(own).encode(), post) for post, own in done.items()}
                self.cache.write(entries.items())
                stored |= entries
        return [json.loads(_xor(stored[key], post)) for post, key in zip(posts, keys, strict=True)]

    def _caption(self, posts: list[str]) -> Iterator[dict[str, list[str]]]:
        lengths = self.tokenizer.lengths([post[:_MAX_CHARACTERS] for post in posts])
        limit = float("inf") if self.long_posts == "truncate" else self.tokenizer.context
        yield {post: [post] for post, length in zip(posts, lengths, strict=True) if length <= limit}
        long = [post for post, length in zip(posts, lengths, strict=True) if length > limit]
        if long and self.summariser is not None:
            from trustnet.models.consistency.summariser import Summariser

            summarise = Summariser(self.summariser, self.runner.device, self.runner.dtype)
            for summaries in summarise(long, self.tokenizer.context):
                yield {post: [summary.strip() or post] for post, summary in summaries.items()}
        else:
            yield {post: sentence_windows(post[:_MAX_CHARACTERS], self.tokenizer) for post in long}


def _xor(value: bytes, post: str) -> bytes:
    """Convergent encryption, and its inverse: the cache gives a post's captions only to one who has the post."""
    keystream = hashlib.shake_256(post.encode()).digest(len(value))
    return (np.frombuffer(value, np.uint8) ^ np.frombuffer(keystream, np.uint8)).tobytes()


def sentence_windows(post: str, tokenizer: CaptionTokenizer) -> list[str]:
    """Runs of whole sentences that each fit. A sentence that cannot is split at its commas."""
    sentences = [part for part in _SENTENCE_END.split(post) if part.strip()]
    parts = [
        part
        for sentence, length in zip(sentences, tokenizer.lengths(sentences), strict=True)
        for part in ([sentence] if length <= tokenizer.context else _CLAUSE_END.split(sentence))
    ]
    windows: list[str] = []
    for part in parts:
        if windows and tokenizer.lengths([windows[-1] + part])[0] <= tokenizer.context:
            windows[-1] += part
        elif len(windows) < _MAX_WINDOWS:
            windows.append(part)
        else:
            break
    return [window.strip() for window in windows]
