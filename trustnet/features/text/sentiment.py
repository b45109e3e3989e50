"""Zero-shot sentiment from sentence embeddings, in any language that the encoder reads."""

from collections.abc import Callable

import numpy as np

from trustnet.encoding.cache import Vectors
from trustnet.features.text.text_encoder import TextEncoder

# Opposites on one subject, so that the subject cancels out and the feeling remains.
_OPPOSITES = [
    ("I am so happy today", "I am so sad today"),
    ("This is wonderful, I love it", "This is terrible, I hate it"),
    ("Thank you, that was very kind", "Shame on you, that was very cruel"),
    ("Great news, we succeeded", "Awful news, we failed"),
    ("I feel relaxed and full of hope", "I feel exhausted and hopeless"),
    ("今天真开心", "今天真难过"),
    ("太棒了，非常喜欢", "太差了，非常讨厌"),
    ("感谢大家，祝你们幸福", "气死我了，你们太过分"),
    ("生活很美好", "生活很痛苦"),
    ("这个东西很好用，值得推荐", "这个东西很难用，让人失望"),
]


def unit_length(vectors: Vectors | np.ndarray) -> np.ndarray:
    """Return the rows of `vectors`, L2-normalised."""
    wide = vectors.astype(np.float32)
    return wide / np.linalg.norm(wide, axis=1, keepdims=True)


def sentiment_of(encoder: TextEncoder) -> Callable[[Vectors], np.ndarray]:
    """Return a function from the embeddings of `encoder` to a column of sentiment, from -1 (negative) to 1."""
    positive, negative = np.split(
        unit_length(encoder.encode([text for side in zip(*_OPPOSITES, strict=True) for text in side])), 2
    )
    axis, middle = positive.mean(0) - negative.mean(0), (positive.mean(0) + negative.mean(0)) / 2
    # The examples above come out near ±0.96.
    return lambda vectors: np.tanh(4 * (unit_length(vectors) - middle) @ axis / (axis @ axis))[:, None]
