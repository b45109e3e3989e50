"""The one exception that users see."""

from trustnet.core.console import escape_controls


class InputError(ValueError):
    """Something that the user can mend. The message names the cause and the remedy; the command exits 2."""

    def __init__(self, message: str) -> None:
        super().__init__(escape_controls(message))  # it may quote users' text
