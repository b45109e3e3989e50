"""The files of an input, each given to its reader or left out."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from trustnet.core.console import log, progress
from trustnet.core.errors import InputError
from trustnet.data.exports.base import Export
from trustnet.data.exports.plain import read_plain
from trustnet.data.exports.reading import Piece, Reading
from trustnet.data.exports.registry import export_of
from trustnet.data.io.files import is_table
from trustnet.data.io.folders import plain_tables, unnamed_tables
from trustnet.data.io.listing import files_in, log_unused_files
from trustnet.data.layout import Layout
from trustnet.data.schema import LABELS, POSTS, USERS


class Input:
    """A file or a folder to convert.

    Args:
        path: The file or folder.
        root: The folder at which its picture paths start.
        layout: The user's settings. With a mapping of users or posts, no export is looked for.
    """

    def __init__(self, path: Path, root: Path, layout: Layout) -> None:
        self.path, self.root, self.layout = path, root, layout
        self.left_out: dict[Path, str] = {}
        files = files_in(path) if path.is_dir() else [path]
        self.exports = {} if layout.users or layout.posts else self._recognised(files)
        others = [file for file in files if file not in self.exports and file not in self.left_out]
        others = [file for file in others if file == path or is_table(file)]
        self.tables = plain_tables(others, self.root, layout)
        if not self.exports and not {USERS.name, POSTS.name} & set(self.tables.values()):
            self.tables |= unnamed_tables(others, self.root, layout)

    def pieces(self) -> Iterator[tuple[Path, Piece]]:
        """Each piece, after the first of the files that it may come from."""
        if names := dict.fromkeys(export.name for export in self.exports.values()):
            log.info("%s is from %s.", self.path, ", ".join(names))
        with progress("Reading files", len(self.exports) + len(self.tables)) as advance:
            for paths, read in self._readers():
                reading = Reading(paths, self.root, self.layout, self.left_out, advance)
                yield from ((paths[0], piece) for piece in read(reading))

    def log_unused_files(self) -> None:
        """Log the files that were not read."""
        if self.path.is_dir():
            read = {*self.exports, *self.tables}
            log_unused_files(self.path, read - self.left_out.keys(), self.left_out)

    def _recognised(self, files: list[Path]) -> dict[Path, Export]:
        found = {file: export for file in files if (export := self._export_of(file))}
        main = {file: export for file, export in found.items() if not export.is_side_file} or found
        self.left_out |= {file: f"{found[file].name}: give it alone to read it" for file in found if file not in main}
        return main

    def _export_of(self, file: Path) -> Export | None:
        if file == self.path or is_table(file):
            return export_of(file)
        with suppress(InputError):  # a note or a script need not be readable
            return export_of(file)
        return None

    def _readers(self) -> Iterator[tuple[list[Path], Callable[[Reading], Iterable[Piece]]]]:
        by_export, by_table = defaultdict(list), defaultdict(list)
        for file, export in self.exports.items():
            by_export[export].append(file)
        for file, table in self.tables.items():
            # Each file of labels stands alone, since a later one overrides an earlier one.
            by_table[table, file if table == LABELS.name else None].append(file)
        yield from ((paths, partial(_read_export, export)) for export, paths in by_export.items())
        with_authors = USERS.name not in self.tables.values()
        for (table, _), paths in by_table.items():
            yield paths, partial(read_plain, table=table, with_authors=with_authors)


def _read_export(export: Export, reading: Reading) -> Iterable[Piece]:
    return export.read(reading.with_layout(time_zone=export.zone))
