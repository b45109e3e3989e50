"""Labels as users spell them to `genuine`, `fake`, a kind of fake, or null."""

import polars as pl

from trustnet.data.cells import without_blanks
from trustnet.errors import InputError

GENUINE, FAKE = "genuine", "fake"

_GENUINE_SPELLINGS = {
    GENUINE,
    "human",
    "normal",
    "real",
    "legit",
    "legitimate",
    "0",
    "false",
    "no",
    "正常",
    "真实",
    "正常用户",
    "真人",
    "否",
}
_FAKE_SPELLINGS = {FAKE, "bot", "spam", "spammer", "1", "true", "yes", "虚假", "水军", "虚假用户", "机器人", "是"}
_UNKNOWN_SPELLINGS = {"unknown", "unlabelled", "unlabeled", "uncertain", "unsure", "?", "未知"}


def normalise_labels(labels: pl.Series, genuine: str | None = None) -> pl.Series:
    """`genuine` names the genuine class where its spelling does not give it away."""
    spelled = _spelled(labels)
    found = set(spelled.drop_nulls().unique()) - _UNKNOWN_SPELLINGS
    listed = ", ".join(sorted(found)[:10])
    if genuine is not None:
        genuine_spellings = set(_spelled(pl.Series([genuine])))
        if not genuine_spellings & found:
            raise InputError(f"No account has the label {genuine!r}. The labels are: {listed}.")
    else:
        genuine_spellings = found & _GENUINE_SPELLINGS
        kinds = found - _GENUINE_SPELLINGS - _FAKE_SPELLINGS
        if kinds and (not genuine_spellings or any(kind.lstrip("-").isdigit() for kind in kinds)):
            raise InputError(f"It is unclear which label means genuine: {listed}. Say which with --genuine LABEL.")
    meaning = (
        {label: label for label in found}
        | dict.fromkeys(_FAKE_SPELLINGS | _GENUINE_SPELLINGS, FAKE)
        | dict.fromkeys({GENUINE, *genuine_spellings}, GENUINE)
    )
    return spelled.replace_strict(meaning, default=None, return_dtype=pl.String)


def are_labels(cells: pl.Series) -> bool:
    spelled = _spelled(cells).drop_nulls()
    return len(spelled) > 0 and spelled.is_in(_GENUINE_SPELLINGS | _FAKE_SPELLINGS).sum() >= len(spelled) / 5


def one_row_each(labels: pl.DataFrame, source: str) -> pl.DataFrame:
    """A table of labels or folds, with the rows of each account as one."""
    if labels.width < 2:
        raise InputError(f"{source} has no label column.")
    values = pl.exclude("user_id").drop_nulls()
    clashes = labels.group_by("user_id").agg(values.str.to_lowercase().n_unique())
    if len(ids := clashes.filter(pl.any_horizontal(pl.exclude("user_id") > 1))["user_id"].sort()):
        raise InputError(f"{source} gives the account {ids[0]} two different labels or folds. Keep one.")
    return labels.group_by("user_id").agg(values.first())


def with_labels(users: pl.DataFrame, labels: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """The users with these labels in place of their own, and how many of the labels' rows found their account."""
    joined = users.select("user_id").join(labels.with_columns(found=True), "user_id", "left", maintain_order="left")
    merged = (
        joined[name].fill_null(users[name]) if name in users else joined[name]
        for name in labels.drop("user_id").columns
    )
    return users.with_columns(merged), joined["found"].count()


def _spelled(labels: pl.Series) -> pl.Series:
    """A stray full stop must not turn `genuine.` into a kind of fake."""
    plain = labels.str.normalize("NFKC").str.to_lowercase().str.replace(r"^(-?\d+)[.,]0+$", "${1}")
    return without_blanks(plain.str.strip_chars(" .,;:!。\"'"))


def require_both_classes(labels: pl.Series, at_least: int = 1) -> None:
    genuine, fake = int((labels == GENUINE).sum()), int((labels != GENUINE).sum())
    if not genuine + fake:
        raise InputError("No account has a label. Add a label column to users, with genuine or fake in it.")
    if min(genuine, fake) < at_least:
        raise InputError(
            f"Training needs at least {at_least} genuine and {at_least} fake accounts, "
            f"and has {genuine} genuine and {fake} fake. Label more accounts."
        )
