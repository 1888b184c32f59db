"""The outcome of one of `placement-bot doctor`'s checks."""

from enum import StrEnum


class Health(StrEnum):
    OK = "ok"
    WARNING = "warn"  # the server runs, and does less than it could
    FAILED = "FAIL"


Diagnosis = tuple[Health, str]
