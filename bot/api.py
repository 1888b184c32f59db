"""The Python entry point. These names are stable; every other module is internal."""

from bot.model.options import Options
from bot.model.review import (
    Acknowledgement,
    Change,
    ClusterFit,
    Finding,
    Fix,
    Hunk,
    Location,
    Outcome,
    Review,
    Severity,
    Skip,
    Status,
)
from bot.report import as_json
from bot.review import audit, review
from bot.support.errors import UserError

__all__ = [
    "Acknowledgement",
    "Change",
    "ClusterFit",
    "Finding",
    "Fix",
    "Hunk",
    "Location",
    "Options",
    "Outcome",
    "Review",
    "Severity",
    "Skip",
    "Status",
    "UserError",
    "as_json",
    "audit",
    "review",
]
