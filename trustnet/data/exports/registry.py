"""The exports that are recognised, and which of them a file is."""

from pathlib import Path

from trustnet.data.exports import benchmarks, bluesky, dataabc, mastodon, nghuyong, twitter
from trustnet.data.exports.base import Export
from trustnet.data.files import possible_headers
from trustnet.data.records import JSON_FORMATS
from trustnet.data.streams import format_of

EXPORTS = [
    export for module in (dataabc, nghuyong, twitter, benchmarks, mastodon, bluesky) for export in module.EXPORTS
]


def export_of(path: Path) -> Export | None:
    candidates = [export for export in EXPORTS if export.is_json == (format_of(path) in JSON_FORMATS)]
    return next((export for keys in possible_headers(path) for export in candidates if export.recognises(keys)), None)
