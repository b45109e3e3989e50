"""The compiled loops over characters, against polars' regular expressions."""

import numba
import polars as pl
from hypothesis import example, given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from trustnet.core.compiled import compiled
from trustnet.data.code_points import CONTEXTUAL_CAPITALS, count_characters, keep_in_lower_case

TEXTS = st.lists(st.none() | st.text(st.characters(codec="utf-8", exclude_characters=CONTEXTUAL_CAPITALS)))
# Each length of UTF-8, and a capital whose lower case takes more bytes.
MIXED = ["Aé中𐐀😀 1，", None, "", "ȺȺȺȺȺȺȺȺȺȺȺȺ"]


@given(TEXTS)
@example(MIXED)
def test_letters_are_those_of_the_regular_expression(texts):
    texts = pl.Series(["skipped by the slice", *texts], dtype=pl.String)[1:]
    expected = texts.str.replace_all(r"\P{L}", "").str.to_lowercase().fill_null("")
    assert keep_in_lower_case(texts, r"\p{L}").to_list() == expected.to_list()


@given(TEXTS)
@example(MIXED)
def test_counts_are_those_of_the_regular_expressions(texts):
    texts, classes = pl.Series(texts, dtype=pl.String), {"letters": r"\p{L}", "commas": "[,，]", "symbols": r"\p{So}"}
    expected = pl.DataFrame({name: texts.str.count_matches(pattern) for name, pattern in classes.items()})
    assert_frame_equal(count_characters(texts, classes), expected)


def test_a_loop_runs_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert compiled(lambda number: number + 1)(1) == 2
