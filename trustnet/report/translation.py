"""The report in other languages. A catalogue in `locales/` maps each English text to its translation.

In the key of a reason, `{}` stands for a number, `{signal}` for a feature's description, and any other name for a text
that is translated in its turn. What has no entry, such as the description of a user's own feature, stays in English.
"""

import re
from pathlib import Path
from string import Formatter
from typing import Any

import yaml

from trustnet.core.errors import InputError
from trustnet.report.charts import Chart

_LOCALES = Path(__file__).parent / "locales"
_FILLED_BY_THE_PAGE = "page"
_SIGNALS = ("signal", "signal2")
_NUMBER = r"[-+]?\d[\d.,:]*(?:e[-+]?\d+)?%?"


class Translator:
    """The catalogue of one `language`, such as `zh`. That of `en` is empty."""

    def __init__(self, language: str) -> None:
        languages = ["en", *sorted(folder.name for folder in _LOCALES.iterdir() if folder.is_dir())]
        if language not in languages:
            raise InputError(f"The report has no language {language!r}. Choose from: {', '.join(languages)}.")
        self.language, self.catalogue = language, dict[str, str]()
        templates = list[str]()
        for path in sorted((_LOCALES / language).glob("*.yaml")):
            entries = yaml.load(path.read_bytes(), yaml.BaseLoader)  # which reads `yes` as text
            self.catalogue |= entries
            templates += [key for key in entries if "{" in key and path.stem != _FILLED_BY_THE_PAGE]
        # The template with the most words of its own is the likeliest to have made a sentence.
        templates.sort(key=lambda key: -len(re.sub("{.*?}", "", key)))
        self._templates = [(*_pattern(key), self.catalogue[key]) for key in templates]

    def format(self, template: str, *values: object) -> str:
        """Translate `template`, and fill it with `values`."""
        filled = (f"{value:,}" if isinstance(value, int) else value for value in values)
        translated = self.catalogue.get(template, template)
        return translated.format(*filled) if values else translated

    def sentence(self, english: str) -> str:
        """Translate a text that is already filled in, such as a reason, by finding its template."""
        if english in self.catalogue:
            return self.catalogue[english]
        for pattern, names, translation in self._templates:
            if found := pattern.fullmatch(english):
                fields = list(zip(names, found.groups(), strict=True))
                numbers = [value for name, value in fields if not name]
                return translation.format(*numbers, **{name: self._field(name, text) for name, text in fields if name})
        return english

    def _field(self, name: str, text: str) -> str:
        return self.catalogue.get(text, text) if name in _SIGNALS else self.sentence(text)

    def chart(self, chart: Chart) -> Chart:
        """Translate the words of `chart`. A trace that has `customdata` is labelled with ids, which are left alone."""

        def translated(part: Any, key: str = "") -> Any:
            if isinstance(part, dict):
                kept = ("text",) if "customdata" in part else ()
                return {name: value if name in kept else translated(value, name) for name, value in part.items()}
            if isinstance(part, list):
                return [translated(value, key) for value in part]
            is_words = isinstance(part, str) and key in ("title", "note", "name", "text", "x", "y")
            return self.sentence(part) if is_words else part

        return translated(chart)


def _pattern(template: str) -> tuple[re.Pattern[str], list[str]]:
    """The expression that matches what `template` makes, and the name of each of its groups."""
    parts = [(words, name) for words, name, _, _ in Formatter().parse(template)]
    groups = {None: "", "": f"({_NUMBER})"} | dict.fromkeys(_SIGNALS, "([^:]+)")
    pattern = "".join(re.escape(words) + groups.get(name, "(.+)") for words, name in parts)
    return re.compile(pattern), [name for _, name in parts if name is not None]
