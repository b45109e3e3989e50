"""Expressions for `Feature.posts`, which lists the posts that a feature counts.

They read the column `POST_NUMBER`. Only the report adds it, so scoring never computes them.
"""

import polars as pl

POST_NUMBER = "post_number"

_number = pl.col(POST_NUMBER)


def posts_where(holds: pl.Expr) -> pl.Expr:
    """List the posts for which `holds` is true, the latest first."""
    return _number.filter(holds).reverse()


def posts_with_most(amount: pl.Expr) -> pl.Expr:
    """List the posts whose `amount` is above zero, the highest first."""
    return _number.filter(amount > 0).sort_by(amount.filter(amount > 0), _number.filter(amount > 0), descending=True)


def posts_sharing(key: pl.Expr) -> pl.Expr:
    """List the posts that share their `key` with another. Equal keys stay together, and the commonest comes first."""
    others = key.rank("max") - key.rank("min")
    return _number.sort_by(others, key, _number, descending=True, nulls_last=True).head((others > 0).sum())
