"""Which values are placement values, and what to put in them."""

import re
from functools import cache, lru_cache
from typing import Any

from bot.model.rendering import ValuePath
from bot.placement.pod.labels import OS
from bot.placement.pod.parsing import AFFINITIES, PREFERRED, REQUIRED
from bot.support import yamlio
from bot.support.words import nearest

LISTS = ("tolerations", "topologySpreadConstraints")
CLASSES = ("runtimeClassName", "priorityClassName")
_NAMES = ("nodeSelector", "affinity", *LISTS, *CLASSES)
# Such as `extraTolerations` and `linuxNodeSelector`. Of affinities only a few: `sessionAffinity` is no placement.
_PREFIXED = re.compile(
    r"(?!(?:enabled?|disable|use|set|create|has|allow|with|is|skip|inherit|merge)[A-Z])"  # these name a switch
    r"[a-z]\w*([Nn]odeSelector|[Tt]olerations|[Tt]opologySpreadConstraints)"
    r"|(?:extra|additional|custom|linux|windows)(Affinity)"
)
_PRESET = re.compile(r"(pod|podAnti|node|anti)Affinity(Preset)?")


def field_of(path: ValuePath) -> str | None:
    """The placement field that a value's name promises."""
    return _field_named(path[-1]) if path else None


@lru_cache(maxsize=4096)
def _field_named(name: str | int) -> str | None:
    if name in _NAMES or name in AFFINITIES:
        return str(name)
    if f"{name}Name" in CLASSES:
        return f"{name}Name"
    found = _PREFIXED.fullmatch(name) if isinstance(name, str) else None
    return found and (word := found[1] or found[2])[0].lower() + word[1:]


def is_preset(path: ValuePath, value: Any) -> bool:
    """Whether the value asks for an affinity by a name, as in `podAntiAffinityPreset: hard`."""
    name = value.get("type") if isinstance(value, dict) else value
    return name in ("soft", "hard", "preferred", "required") and bool(_PRESET.fullmatch(str(path[-1])))


@lru_cache(maxsize=16384)
def placement_value(path: ValuePath) -> ValuePath:
    """The start of the path, up to the first placement value that it leads into. Empty if there is none."""
    return next((path[:end] for end in range(1, len(path) + 1) if field_of(path[:end])), ())


@lru_cache(maxsize=4096)
def misspelt_field(name: str) -> str | None:
    """The placement field of which `name` is a misspelling, if any."""
    close = [each for each in _NAMES if each[0] == name[:1].lower() and abs(len(each) - len(name)) <= 2]
    return nearest(name.replace("_", "").replace("-", ""), close, 0.85) if close else None


def empty_value(field: str) -> Any:
    return "" if field in CLASSES else [] if field in LISTS else {}


def spec_field(field: str) -> str:
    return "affinity" if field in AFFINITIES else field


def marked_value(field: str, mark: str) -> Any:
    """A valid value that can be recognised in the output.

    It has two parts, since a wrong indent spares the first. The second holds the text "true", which loses its type
    where a template prints it without quotes.
    """
    first, second = mark + "a", mark + "b"
    if field in CLASSES:
        return first
    if field == "nodeSelector":
        return {first: "probe", second: "true"}
    if field == "tolerations":
        pairs = ((first, "probe"), (second, "true"))
        return [{"key": key, "operator": "Equal", "value": value, "effect": "NoSchedule"} for key, value in pairs]
    selector = {"matchLabels": {"app": "probe", "tier": "probe"}}
    if field == "topologySpreadConstraints":
        spread = {"maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}
        return [{**spread, "topologyKey": first, "labelSelector": selector}, {**spread, "topologyKey": second}]
    node = _needs({"key": first, "operator": "Exists"})
    pod = {PREFERRED: [{"weight": 1, "podAffinityTerm": {"topologyKey": second, "labelSelector": selector}}]}
    return (
        {"nodeAffinity": node, "podAffinity": pod} if field == "affinity" else node if field == "nodeAffinity" else pod
    )


def marked_text(field: str, mark: str) -> str:
    """The same as YAML text, for a chart that passes it to `tpl`."""
    return _dumped(field).replace("MARK", mark)


@cache
def _dumped(field: str) -> str:
    return yamlio.dump(marked_value(field, "MARK"))


def portable_value(field: str, like: Any) -> Any:
    """A value that is set and rules out no ordinary node. It is text where `like` is, for charts that use `tpl`."""
    linux = _needs({"key": OS, "operator": "In", "values": ["linux"]})
    spread = {"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway"}
    choices = {
        "nodeSelector": {OS: "linux"},
        "affinity": {"nodeAffinity": linux},
        "nodeAffinity": linux,
        "topologySpreadConstraints": [spread],
    }
    value = choices.get(field) or marked_value(field, "example")
    return yamlio.dump(value) if isinstance(like, str) and not isinstance(value, str) else value


def _needs(expression: dict[str, Any]) -> dict[str, Any]:
    return {REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": [expression]}]}}
