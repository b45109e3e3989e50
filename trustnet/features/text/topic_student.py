"""A linear model on character n-grams, distilled from the topic classifier."""

import numpy as np
import polars as pl
import torch
from scipy import sparse

from trustnet.data.windows import ACCOUNT
from trustnet.features.text.ngrams import count_ngrams
from trustnet.models.weights import Weights

_COLUMNS = 2**16
_CHARACTERS = 62  # as many as the teacher reads
_PENALTY = 0.7


def is_student(weights: Weights) -> bool:
    """Return whether these `weights` of the domain network are distilled ones."""
    return "teacher" in weights.settings


def distil(teacher: Weights, texts: pl.Series, logits: np.ndarray) -> Weights:
    """Fit a ridge regression to the `logits` that the `teacher` gives `texts`."""
    from sklearn.linear_model import Ridge

    grams = _grams(texts)
    uses = np.bincount(grams.indices, minlength=_COLUMNS)
    idf = np.log(len(texts) / uses.clip(1)) * (uses > 0)
    ridge = Ridge(_PENALTY, tol=1e-3).fit(_tf_idf(grams, idf), logits - logits.mean(1, keepdims=True))
    tensors = {"idf": idf, "coefficients": ridge.coef_.T, "intercepts": ridge.intercept_}
    settings = {"teacher": teacher.digest(), "topics": teacher.settings["topics"]}
    return Weights(teacher.network, settings, {name: torch.from_numpy(own) for name, own in tensors.items()})


def student_logits(weights: Weights, texts: pl.Series) -> np.ndarray:
    """Return the logit of each topic for each of `texts`, by the `weights` that `distil` gave."""
    idf, coefficients, intercepts = (
        weights.tensors[name].float().numpy() for name in ("idf", "coefficients", "intercepts")
    )
    return _tf_idf(_grams(texts), idf) @ coefficients + intercepts


def _grams(texts: pl.Series) -> sparse.csr_array:
    """Which 1- and 2-grams each text has, with their hashes cut to `_COLUMNS`."""
    rows = texts.str.head(_CHARACTERS).to_frame("text").with_row_index(ACCOUNT)
    counts = count_ngrams(rows, len(texts), triples=False).values
    columns = counts.indices // (counts.shape[1] // _COLUMNS)
    return sparse.csr_array((np.ones_like(counts.data), columns, counts.indptr), (len(texts), _COLUMNS))


def _tf_idf(grams: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    norms = np.sqrt(grams @ idf**2).clip(1e-12)
    return sparse.csr_array(
        (idf[grams.indices] / norms.repeat(np.diff(grams.indptr)), grams.indices, grams.indptr), grams.shape
    )
