"""The tokenizer of Randeng-Pegasus, which is published with only a WordPiece vocabulary."""

import re
from pathlib import Path

import rjieba
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

_CJK = r"[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef“”‘’]"


class PegasusWordPiece:
    """WordPiece after jieba's word segmentation. `BertTokenizer` would split each word into characters.

    Args:
        vocabulary: The model's `vocab.txt`.
    """

    def __init__(self, vocabulary: Path) -> None:
        # Not splitlines, which also breaks at characters that are tokens here.
        self._tokens = vocabulary.read_text(encoding="utf-8").removesuffix("\n").split("\n")
        self._ids = {token: number for number, token in enumerate(self._tokens)}
        self.pad_id, self.end_id = self._ids["[PAD]"], self._ids["[unused1]"]
        self._pieces = Tokenizer(models.WordPiece(self._ids, unk_token="[UNK]"))
        self._pieces.normalizer = normalizers.BertNormalizer()
        self._pieces.pre_tokenizer = pre_tokenizers.BertPreTokenizer()

    def encode(self, text: str, max_tokens: int) -> list[int]:
        """Return token ids that finish with the end token.

        Args:
            text: The text to tokenise.
            max_tokens: The length at which it is truncated.
        """
        ids: list[int] = []
        for word in rjieba.cut(text, False):
            ids += [self._ids[word]] if word in self._ids else self._pieces.encode(word).ids
        return [*ids[: max_tokens - 1], self.end_id]

    def decode(self, ids: list[int]) -> str:
        """Return the text, without special tokens.

        Args:
            ids: Token ids.
        """
        words = (self._tokens[number] for number in ids if number < len(self._tokens))
        text = " ".join(word for word in words if not re.fullmatch(r"\[\w+\]", word)).replace(" ##", "")
        return re.sub(rf"(?<={_CJK}) | (?={_CJK})", "", text)
