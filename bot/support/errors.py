"""Failures that are the user's to fix. They are shown as one message, never as a traceback."""

import errno

_CAUSED_BY_A_NAME = (
    errno.ENAMETOOLONG,
    errno.EEXIST,
    errno.ENOTDIR,
    errno.EISDIR,
    errno.EILSEQ,
    errno.EINVAL,
    errno.E2BIG,
)


class UserError(Exception):
    """The command cannot run. The message says where, what, and what to do."""


class MachineFault(UserError):
    """The machine failed, as by killing Helm or with a full disk. It says nothing about the repository."""


def blame_machine(error: Exception) -> None:
    """Raise MachineFault if the error is the machine's, as opposed to one that a file's name can cause."""
    if isinstance(error, OSError) and error.errno not in _CAUSED_BY_A_NAME:
        raise MachineFault(str(error)) from error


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


class VersionNotListed(DownloadFailed):
    """The host answered, and does not have that version. Nobody can install it."""


class HostDown(DownloadFailed):
    """The host did not answer, or asked to be tried later."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # in seconds
