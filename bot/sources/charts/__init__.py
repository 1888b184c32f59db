"""Helm charts."""

from bot.sources.charts.source import discover

__all__ = ["discover"]
