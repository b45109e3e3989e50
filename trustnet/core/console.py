"""Progress and notices, both on standard error."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")  # the last ones reverse text
_STANDARD_ERROR = Console(stderr=True)  # one, so that a bar can be drawn under another


def escape_controls(text: str) -> str:
    """The `text` with its control characters spelled out, so that a terminal shows them and does not obey them."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def _escape_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = escape_controls(record.getMessage()), ()
    return True


log = logging.getLogger("trustnet")
log.addFilter(_escape_record)


@contextmanager
def progress(description: str, total: int, shown: bool = True) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a progress bar. The bar is drawn on a terminal only.

    Args:
        description: The bar's label.
        total: The count at which it is full.
        shown: Whether to draw it at all.
    """
    is_hidden = not (shown and _STANDARD_ERROR.is_terminal)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=_STANDARD_ERROR, transient=True, disable=is_hidden) as bar:
        task = bar.add_task(escape(escape_controls(description)), total=total)
        yield lambda count: bar.advance(task, count)
