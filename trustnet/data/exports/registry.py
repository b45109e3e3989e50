"""The exports that are recognised, and which of them a file is."""

import re
from functools import cache
from pathlib import Path

from trustnet.data.exports import (
    bluesky,
    cresci,
    dataabc_json,
    dataabc_tables,
    dataabc_text,
    jetstream,
    mapped,
    mastodon,
    nghuyong,
    reddit,
    twibot,
    twitter,
    twitter_archive,
    weibo,
    zeeschuimer,
)
from trustnet.data.exports.base import Export
from trustnet.data.io.files import possible_headers
from trustnet.data.io.records import first_keys
from trustnet.data.io.streams import format_of

# The first match wins. Weibo and Mastodon took many of their keys from Twitter, so they go before it.
_MODULES = (
    *(dataabc_tables, dataabc_json, dataabc_text, nghuyong, weibo, mastodon, bluesky, jetstream, reddit),
    *(twibot, cresci, zeeschuimer, twitter_archive, twitter),
)


@cache
def _exports(suffix: str) -> list[Export]:
    declared = (export for entry in mapped.declared() for export in entry.exports())
    coded = (export for module in _MODULES for export in module.EXPORTS)
    return [export for export in (*declared, *coded) if suffix in export.formats]


def export_of(path: Path) -> Export | None:
    """The export that the file `path` is, by its content, or None."""
    suffix = format_of(path)
    named = [each for each in _exports(suffix) if not each.file_name or re.fullmatch(each.file_name, path.name)]
    if not named:
        return None
    rows = first_keys(path) if suffix == twitter_archive.SUFFIX else possible_headers(path)
    return next((export for row in rows for export in named if export.signature(row)), None)
