"""The one exception that users see."""

from trustnet.core.console import escape_controls


class InputError(ValueError):
    """An error that the user can mend. Its `message` names the cause and the remedy, and the command exits 2."""

    def __init__(self, message: str) -> None:
        super().__init__(escape_controls(message))  # it may quote users' text
