"""Review → JSON, terminal text, Markdown or SARIF."""

from typing import TextIO

from bot.model.review import Review
from bot.report.data import as_json
from bot.report.terminal import as_text

__all__ = ["FORMATS", "as_json", "formatted"]

FORMATS = ("text", "markdown", "json", "sarif")


def formatted(review: Review, format: str, stream: TextIO) -> str:
    """The review in one of `FORMATS`, ending in a newline, as it should be written to `stream`."""
    match format:
        case "json":
            return as_json(review)
        case "text":
            return as_text(review, stream)
        case "markdown":
            from bot.report.markdown import summary  # with Jinja2

            return summary(review, limit=None, commands=False)
        case "sarif":
            from bot.report.sarif import as_sarif

            return as_sarif(review)
    raise ValueError(f"unknown format {format!r}")
