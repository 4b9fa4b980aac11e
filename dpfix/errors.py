"""The errors that users see as a message, never as a traceback."""


class UsageError(ValueError):
    """The options or the configuration are wrong, so nothing can be done."""


class SourceError(ValueError):
    """One file cannot be processed. The message gives the cause, without the file's name."""


class InternalError(Exception):
    """dpfix itself went wrong. The file is left as it was."""
