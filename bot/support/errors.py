"""Failures that are the user's to fix. They are shown as one message, never as a traceback."""


class UserError(Exception):
    """The command cannot run. The message says where, what, and what to do."""


class FileError(UserError):
    """A file cannot be used."""

    def __init__(self, path: str, line: int | None, cause: str) -> None:
        super().__init__(path, line, cause)
        self.path, self.line, self.cause = path, line, cause

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.cause}" if self.line else f"{self.path}: {self.cause}"


class ConfigError(FileError):
    """`.placement.yaml` cannot be used."""


class ClusterUnreachable(UserError):
    """A running cluster cannot be read. A review reports it as not checked."""


class DownloadFailed(Exception):
    """A chart or base cannot be had. It is reported as not checked; the message says why, with `code` in backticks."""


Unavailable = DownloadFailed  # its name in release 0.1
