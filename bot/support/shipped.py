"""Files from the project's top level that the installed package needs."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def shipped(name: str) -> Path:
    """The path of `templates` or `app.yaml`: inside the package in a wheel, and beside it in a checkout."""
    in_wheel = _PACKAGE / name
    return in_wheel if in_wheel.exists() else _PACKAGE.parent / name
