"""The error for a set-up that the user must mend."""


class StackError(Exception):
    """A fault in the set-up that the user can mend. It is shown as one line, with no traceback."""
