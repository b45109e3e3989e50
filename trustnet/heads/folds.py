"""Stratified folds that keep groups of accounts whole."""

import numpy as np
import polars as pl


def stratified_folds(is_fake: np.ndarray, count: int, groups: pl.Series | None = None, seed: int = 0) -> np.ndarray:
    """Return each account's fold.

    Args:
        is_fake: Whether each account is fake.
        count: How many folds. There are fewer where a class has fewer accounts or groups: one, if it has only one.
        groups: Each account's group. An account with null is a group of its own.
        seed: Seed of the shuffle.
    """
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    numbers = np.arange(len(is_fake)) if groups is None else group_numbers(groups)
    count = min(count, *(len(np.unique(numbers[rows])) for rows in (is_fake, ~is_fake)))
    fold = np.zeros(len(is_fake), int)
    if count < 2:
        return fold
    if numbers.max() + 1 == len(numbers):
        splits = StratifiedKFold(count, shuffle=True, random_state=seed).split(is_fake, is_fake)
    else:  # shuffled here, since the splitter's own shuffle loses the stratification before scikit-learn 1.8
        shuffled = np.random.default_rng(seed).permutation(numbers.max() + 1)[numbers]
        splits = StratifiedGroupKFold(count).split(is_fake, is_fake, shuffled)
    for number, (_, test) in enumerate(splits):
        fold[test] = number
    return fold


def group_numbers(groups: pl.Series) -> np.ndarray:
    """Number `groups` from 0, with a number of its own for each null."""
    ranks = groups.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    return np.where(ranks > 0, ranks, ranks.max(initial=0) + np.cumsum(ranks == 0)) - 1
