"""Normalisation of labels to `genuine`, `fake`, a kind of fake, or null."""

import polars as pl

from trustnet.core.errors import InputError
from trustnet.data.io.cells import without_blanks
from trustnet.data.label_spellings import FAKE, GENUINE, UNKNOWN, is_denial, likely_typo, may_be_genuine, meaning_of


class UnclearLabels(InputError):
    """The labels can be read only once the user names the genuine one."""


def normalise_labels(labels: pl.Series, genuine: str | None = None) -> pl.Series:
    """Each label as `genuine`, `fake`, a kind of fake, or null. A likely typo is refused.

    Args:
        labels: As the user spelled them.
        genuine: The label of the genuine class, where its spelling does not give it away.
    """
    spelled, named = _spelled(labels), genuine and _spelled(pl.Series([genuine]))[0]
    counts = dict(spelled.alias("label").drop_nulls().value_counts().rows())
    meanings = {label: meaning for label in counts if (meaning := meaning_of(label)) != UNKNOWN or label == named}
    listed = ", ".join(sorted(meanings)[:10])
    if genuine is not None and named not in meanings and not (named and is_denial(named) and GENUINE in meanings):
        raise InputError(f"No account has the label {genuine!r}. The labels are: {listed}.")
    if typo := likely_typo(counts, named):
        raise InputError(
            f"The label {typo[0]!r}, on {counts[typo[0]]:,} of the accounts, looks like a typo of {typo[1]!r}. "
            "Correct it, or give that kind of fake a more distinct name."
        )
    if named is None:
        kinds = [label for label, meaning in meanings.items() if meaning is None]
        if kinds and (GENUINE not in meanings.values() or any(map(may_be_genuine, kinds))):
            raise UnclearLabels(
                f"It is unclear which label means genuine: {listed}. Say which with --genuine LABEL; "
                "other words are then kinds of fake."
            )
    else:
        others = (label for label in meanings if meanings[label] and label != GENUINE and not is_denial(label))
        meanings |= dict.fromkeys(others, FAKE) | {named: GENUINE}  # as where 1 marks the genuine accounts
    normalised = {label: meaning or label for label, meaning in meanings.items()}
    return spelled.replace_strict(normalised, default=None, return_dtype=pl.String)


def without_denials(labels: pl.Series) -> pl.Series:
    """The `labels` as they are spelled, but `not bot` and the like as what they mean."""
    written = labels.drop_nulls().unique()
    pairs = zip(written, _spelled(written), strict=True)
    return labels.replace({label: meaning_of(spelled) for label, spelled in pairs if spelled and is_denial(spelled)})


def are_labels(cells: pl.Series) -> bool:
    """Whether a fifth or more of the filled `cells` say genuine or fake."""
    spelled = _spelled(cells).drop_nulls()
    known = [label for label in spelled.unique() if meaning_of(label) in (GENUINE, FAKE)]
    return bool(known) and spelled.is_in(known).sum() >= len(spelled) / 5


def one_row_each(labels: pl.DataFrame, source: str) -> pl.DataFrame:
    """Merge the rows of each account in `labels`, and refuse conflicts. `source` names the table in errors."""
    if labels.width < 2:
        raise InputError(f"{source} has no label column.")
    values = pl.exclude("user_id").drop_nulls()
    clashes = labels.group_by("user_id").agg(values.str.to_lowercase().n_unique())
    if len(ids := clashes.filter(pl.any_horizontal(pl.exclude("user_id") > 1))["user_id"].sort()):
        raise InputError(f"{source} gives the account {ids[0]} two different labels or folds. Keep one.")
    return labels.group_by("user_id").agg(values.first())


def with_labels(users: pl.DataFrame, labels: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Return `users` with `labels` overriding their own, and how many rows of the labels matched an account."""
    joined = users.select("user_id").join(labels.with_columns(found=True), "user_id", "left", maintain_order="left")
    merged = (
        joined[name].fill_null(users[name]) if name in users else joined[name]
        for name in labels.drop("user_id").columns
    )
    return users.with_columns(merged), joined["found"].count()


def _spelled(labels: pl.Series) -> pl.Series:
    """Normalise case, width and punctuation, so that `Genuine.` does not become a kind of fake."""
    plain = labels.str.normalize("NFKC").str.to_lowercase().str.replace(r"^(-?\d+)[.,]0+$", "${1}")
    return without_blanks(plain.str.strip_chars(" .,;:!。\"'"))


def require_both_classes(labels: pl.Series, at_least: int = 1) -> None:
    """Refuse `labels` unless each class has `at_least` that many accounts."""
    genuine, fake = int((labels == GENUINE).sum()), int((labels != GENUINE).sum())
    if not genuine + fake:
        raise InputError("No account has a label. Add a label column to users, with genuine or fake in it.")
    if min(genuine, fake) < at_least:
        raise InputError(
            f"Training needs at least {at_least} genuine and {at_least} fake accounts, "
            f"and has {genuine} genuine and {fake} fake. Label more accounts."
        )
