"""A Map as a table for the terminal, or as a page."""

from typing import TextIO

from bot.model.map import Map
from bot.report.maps.table import as_table

FORMATS = ("text", "html")


def formatted(found: Map, format: str, stream: TextIO) -> str:
    if format == "html":
        from bot.report.maps.page import as_html  # with Jinja2

        return as_html(found)
    return as_table(found, stream)
