"""Progress and notices, both on standard error."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

log = logging.getLogger("trustnet")
_STANDARD_ERROR = Console(stderr=True)  # one, so that a bar can be drawn under another


@contextmanager
def progress(description: str, total: int, shown: bool = True) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar. The bar is drawn on a terminal only."""
    console = _STANDARD_ERROR
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not (shown and console.is_terminal)) as bar:
        task = bar.add_task(description, total=total)
        yield lambda count: bar.advance(task, count)
