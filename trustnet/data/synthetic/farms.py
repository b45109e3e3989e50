"""A made-up graph of follows, with follower farms planted in it. It shows that code runs, not how well."""

import numpy as np
import polars as pl

_MEAN_FOLLOWS, _FOLLOWED_BACK = 10, 0.3
_FARM_SIZE, _CUSTOMERS, _BOUGHT_SHARE = 40, 10, 0.3


def follows_with_farms(ids: pl.Series, in_farm: np.ndarray, seed: int = 0) -> pl.DataFrame:
    """Return rows of `user_id` and `follows_id`.

    Every account follows about as many others, and prefers popular ones. Some follow back. A farm's members spend part
    of their follows on its customers, who never follow back, and the rest as anyone does.

    Args:
        ids: The accounts.
        in_farm: Whether each belongs to a farm.
        seed: The random seed.
    """
    rng, count = np.random.default_rng(seed), len(ids)
    source, popularity = np.repeat(np.arange(count), rng.poisson(_MEAN_FOLLOWS, count)), rng.lognormal(0, 1, count)
    farms = in_farm.sum() // _FARM_SIZE + 1
    farm, customers = rng.integers(farms, size=count), rng.choice(np.flatnonzero(~in_farm), (farms, _CUSTOMERS))
    is_bought = in_farm[source] & (rng.random(len(source)) < _BOUGHT_SHARE)
    customer = rng.integers(_CUSTOMERS, size=len(source))
    target = rng.choice(count, len(source), p=popularity / popularity.sum())
    target[is_bought] = customers[farm[source], customer][is_bought]
    follows = pl.DataFrame({"user_id": ids.gather(source), "follows_id": ids.gather(target)})
    is_returned = ~is_bought & (rng.random(len(source)) < _FOLLOWED_BACK)
    return follows.vstack(follows.filter(is_returned).select(user_id="follows_id", follows_id="user_id"))
