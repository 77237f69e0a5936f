"""The one error that users are meant to see."""


class InputError(Exception):
    """Bad input. The message names the file, the cause and the cure, and is shown without a traceback."""
