"""One value at a dotted path, as Helm's `--set` takes it."""

from bot.model.facts import FileRole, ValuePath
from bot.model.rendering import Layer
from bot.model.review import Location, Values
from bot.support import values
from bot.support.assignments import assigned, path_of, value_of


def setting(current: Values, name: str, value: str, as_text: bool, where: Location | None) -> Layer:
    """The layer that sets it over `current`."""
    path, typed = path_of(name)[:50], value_of(value, as_text)
    depth = next((index for index, step in enumerate(path) if isinstance(step, int)), len(path))
    data = values.nest(path[:depth], assigned(values.get(current, path[:depth]), path[depth:], typed)) if depth else {}

    def locate(asked: ValuePath) -> Location | None:
        return where if asked[: len(path)] == path[: len(asked)] else None

    return Layer(FileRole.OVERRIDE, data, locate)
