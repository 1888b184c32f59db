"""The sentence beside node counts that says what they leave out."""

from collections.abc import Iterable

from bot.support.words import listed

_USUALLY_UNTOLD = ("capacity", "existing volumes")


def caveat(rows: Iterable[object]) -> str:
    """Such as "Capacity and existing volumes are not checked.", or nothing where no row has anything `untold`."""
    untold = listed(name for row in rows for name in getattr(row, "untold", _USUALLY_UNTOLD))
    return untold and f"{untold.capitalize()} {'is' if untold == 'capacity' else 'are'} not checked."
