"""The meanings of label spellings, and the detection of typos among them."""

import re
from collections.abc import Mapping

from rapidfuzz import process
from rapidfuzz.distance import OSA

GENUINE, FAKE, UNKNOWN = "genuine", "fake", "unknown"

_SPELLINGS = {
    GENUINE: "genuine human normal real legit legitimate authentic benign ham 0 false no 正常 真实 真人 人类 否",
    FAKE: "fake bot spam spammer 1 true yes 虚假 水军 机器人 是",
    UNKNOWN: "unknown unlabelled unlabeled uncertain unsure unclear undecided tbd ? 未知 不确定 未标注 待定",
}
_MEANINGS = {word: meaning for meaning, words in _SPELLINGS.items() for word in words.split()}
_OPPOSITES = {GENUINE: FAKE, FAKE: GENUINE}
_NOUN = re.compile(r"(?<=[a-z]{3})([\W_]*(users?|accounts?|person)|s)$|(?<=\w\w)(用户|账号|帐号|账户|号)$")
_DENIAL = re.compile(r"(?:non|not?|非|不是|不)[\W_]*(?:an?[\W_]+)?(.+)")
_UNDECIDED = {"sure", "known", "labelled", "labeled", "checked", "clear"}  # after "not"
_GENUINE_WORD = re.compile(r"(?<![a-z])(genuine|human|normal|real|legit)(?![a-z])|正常|真实|真人")
_OTHER_DENIAL = re.compile(r"(non|not?)[\W_]|非|不")  # of a word that is not known
_FAKE_WORD = re.compile(r"fake|bot|spam|虚假|水军|机器|营销|刷")
_REAL_KINDS = {"scam", "scammer", "sham", "异常", "反常", "假人", "虚拟"}  # each is one slip from a known word


def meaning_of(label: str) -> str | None:
    """`GENUINE`, `FAKE` or `UNKNOWN`, or None for any other word. `label` is in lower case."""
    if label in _MEANINGS or (label := _NOUN.sub("", label)) in _MEANINGS:
        return _MEANINGS[label]
    if (denied := _DENIAL.fullmatch(label)) is None or denied[1].isdigit():
        return None
    return UNKNOWN if denied[1] in _UNDECIDED else _OPPOSITES.get(_MEANINGS.get(denied[1], ""))


def is_denial(label: str) -> bool:
    """Whether `label` is a known word negated, such as `not bot`."""
    return _NOUN.sub("", label) not in _MEANINGS and label not in _MEANINGS and meaning_of(label) is not None


def may_be_genuine(kind: str) -> bool:
    """Whether a `kind` such as `probably human`, `not automated` or `2` may be no kind of fake."""
    has_genuine_word = _GENUINE_WORD.search(kind) and not _FAKE_WORD.search(kind)
    return bool(kind.lstrip("-").isdigit() or has_genuine_word or _OTHER_DENIAL.match(kind))


def likely_typo(counts: Mapping[str, int], genuine: str | None) -> tuple[str, str] | None:
    """Return a label that looks like a typo of another, and that other; or None.

    Args:
        counts: How many accounts have each label.
        genuine: The label that the user named as the genuine one.
    """
    known = {label for label in counts if meaning_of(label)} | {genuine or GENUINE, GENUINE, "human", FAKE, UNKNOWN}
    common = [label for label in counts if counts[label] >= 10 and len(label) >= 5 and label.isalpha()]
    for kind in sorted(counts.keys() - known - _REAL_KINDS):
        # A rare kind may also be a slip for a common one. Numbered kinds, such as bot1 and bot2, are meant.
        others = [label for label in common if counts[label] >= 10 * counts[kind]]
        words = sorted(
            word for word in (*known, *others) if len(word.encode()) >= 3 and word != kind.rstrip("0123456789")
        )
        slips = 2 if len(kind) >= 6 else 1
        match = process.extractOne(kind, words, scorer=OSA.distance, score_cutoff=slips)
        if match and (
            match[1] == 1 or (len(match[0]) >= 7 and meaning_of(match[0]) != FAKE and kind[0] == match[0][0])
        ):
            return kind, match[0]
    return None
