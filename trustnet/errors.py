"""The one exception that users see."""


class InputError(ValueError):
    """Something that the user can mend. The message names the cause and the remedy; the command exits 2."""
