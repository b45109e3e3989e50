"""Folds for evaluation: stratified, by group, by time, or as the data gives them. And out-of-fold predictions."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from trustnet.core.console import log, progress
from trustnet.core.errors import InputError
from trustnet.data.accounts import Accounts
from trustnet.data.labels import GENUINE, require_both_classes
from trustnet.data.splits import TEST, VALIDATION, benchmark_split, is_held_out
from trustnet.evaluation.estimators import Estimator
from trustnet.features.coordination.groups import find_groups
from trustnet.heads.base import MIN_PER_CLASS, Prediction
from trustnet.heads.folds import group_numbers, stratified_folds

NEVER_TESTED = -1
GROUP, TIME = "group", "time"
SPLITS = (GROUP, TIME, VALIDATION, TEST)


@dataclass(frozen=True)
class Folds:
    """Which accounts each fit is trained on, and which it is tested on.

    Attributes:
        labels: Each account's label, or null.
        fold: The fold in which each account is tested, or `NEVER_TESTED`.
        training: For each fold, by its name, a mask of the accounts that train for it.
        description: How they were made, such as "5 folds by time".
    """

    labels: pl.Series
    fold: np.ndarray
    training: dict[str, np.ndarray]
    description: str

    @classmethod
    def of(cls, users: pl.DataFrame, count: int | None = None, split: str | None = None, seed: int = 0) -> Self:
        """Split accounts into folds.

        Args:
            users: The accounts.
            count: How many folds to make. Without it or `split`, those of the `fold` column, or else five.
            split: `group` or `time`; or the part of a benchmark's split to test on, `validation` or `test`.
            seed: Seed of the shuffle.
        """
        require_both_classes(users["label"])
        if count is not None and count < 2:
            raise InputError("Cross-validation needs at least two folds.")
        if count is not None and split in (VALIDATION, TEST):
            raise InputError(f"--split {split} trains once, on the data's own training part. Leave out --folds.")
        if count is None and split not in (GROUP, TIME):
            if part := tested_part(users, split):
                return cls._of_benchmark(users, *part)
            if "fold" in users and users["fold"].count():
                return cls._given(users)
        return cls._by_time(users, count or 5) if split == TIME else cls._stratified(users, count or 5, seed)

    def __len__(self) -> int:
        return len(self.training)

    @property
    def is_tested(self) -> np.ndarray:
        """Whether each account is tested in a fold."""
        return self.fold != NEVER_TESTED

    @property
    def truth(self) -> np.ndarray:
        """The labels of the tested accounts."""
        return self.labels.filter(self.is_tested).to_numpy().astype(str)

    @property
    def names(self) -> pl.Series:
        """The name of each tested account's fold."""
        return pl.Series(list(self.training)).gather(self.fold[self.is_tested])

    def predict(self, estimator: Estimator, label_share: float = 1, account_share: float = 1) -> Prediction:
        """Return the out-of-fold predictions. Training sees neither the row nor the label of a tested account.

        Args:
            estimator: The model.
            label_share: The share of the training accounts that keep their labels.
            account_share: The share of the training accounts that are used.
        """
        parts = []
        with progress("Cross-validating", len(self)) as advance:
            for number, rows in enumerate(map(np.flatnonzero, self.training.values())):
                rows = rows[_stratified_sample(self.labels.gather(rows), account_share, number)]
                labels = self.labels.gather(rows)
                labels = labels.set(pl.Series(~_stratified_sample(labels, label_share, number)), None)
                parts.append(estimator.predict(rows, labels, self.fold == number))
                advance(1)
        return Prediction.concat(parts).take(self.fold[self.is_tested].argsort(kind="stable").argsort())

    @classmethod
    def _of_benchmark(cls, users: pl.DataFrame, name: str, tested: np.ndarray) -> Self:
        fold = np.where(tested, 0, NEVER_TESTED)
        return cls(users["label"], fold, {name: ~is_held_out(users)}, f"the data's {name} split")._checked()

    @classmethod
    def _given(cls, users: pl.DataFrame) -> Self:
        given = users["fold"].set(users["label"].is_null(), None)
        if len(names := given.drop_nulls().unique().sort()) < 2:
            raise InputError("The fold column needs at least two values. Give --folds for stratified ones.")
        fold = (given.rank("dense").cast(pl.Int64) - 1).fill_null(NEVER_TESTED).to_numpy()
        training = {name: fold != number for number, name in enumerate(names)}
        return cls(users["label"], fold, training, f"{len(names)} folds")._checked()

    @classmethod
    def _stratified(cls, users: pl.DataFrame, count: int, seed: int) -> Self:
        require_both_classes(labels := users["label"], count)
        labelled, fold = labels.is_not_null().to_numpy(), np.full(len(labels), NEVER_TESTED)
        groups, is_fake = _group_ids(users), (labels.drop_nulls() != GENUINE).to_numpy()
        fold[labelled] = stratified_folds(is_fake, count, groups.filter(labelled), seed)
        if len(np.unique(fold[labelled])) < count:
            raise InputError(
                f"{count} folds need each class in at least {count} groups. Lower --folds, or make the groups smaller."
            )
        numbers = group_numbers(groups)  # a tested group's unlabelled members stay out of training too
        training = {str(number): ~np.isin(numbers, numbers[fold == number]) for number in range(count)}
        return cls(labels, fold, training, f"{count} folds" + " by group" * (groups.count() > 0))

    @classmethod
    def _by_time(cls, users: pl.DataFrame, count: int) -> Self:
        """Forward chaining: cut the accounts into periods, and test each on a model of all the earlier ones."""
        dated = users.select("created_at", group=group_numbers(_group_ids(users)))
        time = dated.select(pl.col("created_at").min().over("group").rank("min")).to_series().to_numpy()  # null is NaN
        labels, is_dated = users["label"], ~np.isnan(time)
        require_both_classes(labels.filter(is_dated))
        labelled = labels.is_not_null().to_numpy() & is_dated
        starts = np.unique(np.quantile(time[labelled], np.arange(1, count + 1) / (count + 1), method="higher"))
        fold, training = np.full(len(labels), NEVER_TESTED), dict[str, np.ndarray]()
        for period, start in enumerate(starts, 1):
            earlier = labels.filter(time < start).drop_nulls() == GENUINE
            if min(earlier.sum(), (~earlier).sum()) >= MIN_PER_CLASS:
                fold[labelled & (time >= start)] = len(training)
                training[str(period)] = time < start
        if not training:
            raise InputError(
                "Folds by time need both classes among the earlier accounts. Here time alone divides them."
            )
        if len(training) < count:
            log.warning("Only %s of %s periods have both classes before them, and are tested.", len(training), count)
        return cls(labels, fold, training, f"{len(training)} folds by time")._checked()

    def _checked(self) -> Self:
        require_gradable(self.labels.filter(self.is_tested), f"in {self.description}")
        return self


def tested_part(users: pl.DataFrame, split: str | None) -> tuple[str, np.ndarray] | None:
    """Return the name of the part of a benchmark's split to test on, and a mask of its labelled `users`.

    It is `split`, or else the test part if that has labels. None if the data has no such split.
    """
    if (parts := benchmark_split(users)) is None:
        if split is None:
            return None
        raise InputError(f"--split {split} needs a fold column that says train, validation or test.")
    parts = parts.set(users["label"].is_null(), None).fill_null("")
    name = split or (TEST if TEST in parts else VALIDATION)
    return name, (parts == name).to_numpy()


def require_gradable(labels: pl.Series, where: str) -> None:
    """Refuse `labels` that lack a class. `where` says which accounts they are of."""
    genuine, fake = int((labels == GENUINE).sum()), int((labels != GENUINE).sum())
    if not (genuine and fake):
        raise InputError(f"Grading needs both classes, and there are {genuine} genuine and {fake} fake labels {where}.")


def users_for_split(accounts: Accounts, split: str | None) -> pl.DataFrame:
    """Return the users of `accounts` with the column that `split` needs, taken from their posts if they lack it."""
    users, posts = accounts.users, accounts.posts
    if split == GROUP and not _group_ids(users).count():
        if (found := find_groups(accounts)).is_empty():
            raise InputError("Folds by group need a group_id column, since no accounts here act together.")
        log.info("There is no group_id column, so the %s coordinated groups are kept whole.", found["group"].n_unique())
        column = found.select("user_id", group_id=pl.col("group").cast(pl.String))
    elif split == TIME and not ("created_at" in users and users["created_at"].count()):
        if "created_at" not in posts:
            raise InputError("Folds by time need created_at, in users or in posts.")
        log.info("The accounts have no created_at, so each is dated by its first post.")
        column = posts.group_by("user_id").agg(pl.col("created_at").min())
    else:
        return users
    return users.drop(column.columns[1], strict=False).join(column, "user_id", "left", maintain_order="left")


def _group_ids(users: pl.DataFrame) -> pl.Series:
    return users.get_column("group_id", default=pl.Series(dtype=pl.String).clear(users.height))


def _stratified_sample(labels: pl.Series, share: float, seed: int) -> np.ndarray:
    """Return a mask of a stratified sample. With one seed, a smaller `share` is a subset of a larger."""
    classes = (labels != GENUINE).cast(pl.Int8).fill_null(-1).to_numpy()
    chosen, rng = np.zeros(len(labels), bool), np.random.default_rng(seed)
    for value in np.unique(classes):
        rows = rng.permutation(np.flatnonzero(classes == value))
        chosen[rows[: max(MIN_PER_CLASS, round(share * len(rows)))]] = True
    return chosen
