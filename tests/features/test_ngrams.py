from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import roc_auc_score

from trustnet import Detector, synthesize
from trustnet.data import shards
from trustnet.features.stored_rows import RowFile, StoredRows, in_memory, row_blocks
from trustnet.features.table import FeatureTable, VectorFeature
from trustnet.features.text.ngrams import count_ngrams
from trustnet.heads.fused import linear
from trustnet.heads.fused.linear import LinearModel


def released_column(gram):
    """The hash that stored models were trained with."""
    number = sum(ord(character) << 21 * place for place, character in enumerate(reversed(gram)))
    return number * 0x9E3779B97F4A7C15 % 2**64 >> 44


@given(st.lists(st.lists(st.none() | st.text("aAb İΣ今😀\0", max_size=6), max_size=3), min_size=1), st.booleans())
def test_columns_are_the_released_hashes(accounts, triples):
    rows = [(account, text) for account, texts in enumerate(accounts) for text in texts]
    rows = pl.DataFrame(rows, {"account": pl.UInt32, "text": pl.String}, orient="row")
    expected = Counter(
        (account, released_column(part[start : start + size]))
        for account, text in rows.drop_nulls().select("account", pl.col("text").str.to_lowercase()).rows()
        for part in text.split("\0")
        for size in range(1, 3 + triples)
        for start in range(len(part) - size + 1)
    )
    assert dict(count_ngrams(rows, len(accounts), triples).values.todok().items()) == expected


def test_many_accounts_with_short_texts_keep_their_rows():
    rows = pl.DataFrame({"account": np.arange(0, 10_000, 2, dtype=np.uint32), "text": "a"})
    assert count_ngrams(rows, 10_000).values[:, [released_column("a")]].toarray().ravel().tolist() == [1, 0] * 5000


@given(st.integers(0, 2**32 - 1), st.lists(st.integers(0, 11)), st.integers(1, 20))
def test_stored_rows_are_chosen_as_those_of_a_matrix(seed, chosen, entries):
    matrix, file = sparse.random_array((10, 7), density=0.3, format="csr", dtype=np.float32, rng=seed), RowFile()
    parts = [file.append(matrix[:4]), file.append(matrix[4:])]
    stored = StoredRows.concat([*parts, parts[0].empty(2)])[np.array(chosen, int)]
    expected = np.vstack([matrix.toarray(), np.zeros((2, 7))])[chosen]
    assert (in_memory(stored).toarray() == expected).all()
    for values in (stored, in_memory(stored)):
        blocks = [block.toarray() for _, block in row_blocks(values, entries)]
        assert (np.vstack([np.zeros((0, 7)), *blocks]) == expected).all()


def test_streamed_fitting_ranks_as_well_as_the_exact_solver_where_rows_run_by_class(monkeypatch):
    rng, is_fake = np.random.default_rng(0), np.arange(6000) >= 5000
    rates = rng.gamma(0.5, 0.2, 300) * np.exp(rng.normal(0, 0.25, (2, 300)))
    counts = sparse.csr_array(rng.poisson(rates[is_fake.astype(int)]).astype(np.float32))
    vector = VectorFeature(RowFile().append(counts), np.ones(6000, bool))
    train, test = (FeatureTable(6000, vectors={"words": vector}).take(np.arange(half, 6000, 2)) for half in (0, 1))
    unfitted = LinearModel.unfitted("words", train.vectors["words"])
    exact = unfitted.fit(train, is_fake[::2]).logits(test)
    monkeypatch.setattr(linear, "_MAX_ENTRIES_IN_MEMORY", 0)
    monkeypatch.setattr(linear, "_ENTRIES_AT_ONCE", 5000)
    streamed = unfitted.fit(train, is_fake[::2]).logits(test)
    assert not np.allclose(streamed, exact)
    assert roc_auc_score(is_fake[1::2], streamed) > roc_auc_score(is_fake[1::2], exact) - 0.01 > 0.8


def test_training_on_shards_reads_few_ngrams_at_once_and_gives_the_same_model(tmp_path, monkeypatch):
    synthesize(tmp_path, users=120, posts=5, pictures=0)
    config = {"features": {"ngrams": None}, "head": {"fused": {"inner_folds": 2}}}
    monkeypatch.setattr(linear, "_MAX_ENTRIES_IN_MEMORY", 0)
    monkeypatch.setattr(linear, "_ENTRIES_AT_ONCE", 10_000)
    whole = Detector(config=config).fit(tmp_path).score(tmp_path)
    sizes, read = [], RowFile.read
    monkeypatch.setattr(RowFile, "read", lambda file, rows: sizes.append(rows.lengths.sum()) or read(file, rows))
    monkeypatch.setattr(shards, "SHARD_ACCOUNTS", 50)
    sharded = Detector(config=config).fit(tmp_path).score(tmp_path)
    assert 0 < max(sizes) < 12_000
    assert sharded["fake_probability"].to_list() == pytest.approx(whole["fake_probability"].to_list(), abs=1e-6)
