"""The placement fields of a pod, normalised so that two spellings of one constraint compare equal."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

# Stands for text that a review cannot know, such as a variable from a Secret. It is a valid label key and value.
UNKNOWN = "placement-unknown"
# A value that the bot makes up for a chart. It is unknown too; a workload that is named after it is called `example`.
FILLER = f"example-{UNKNOWN}"
# A chart that no release installs is rendered under this name, so in a cluster its objects are named otherwise.
RELEASE_NAME = "release-name"

# Controllers give the pods of each revision one of these labels.
REVISION_KEYS = frozenset({"pod-template-hash", "controller-revision-hash"})
HOSTNAME = "kubernetes.io/hostname"
NODE_NAME = "metadata.name"


def holds_unknown(value: object) -> bool:
    """Whether any key or text in this parsed YAML, or in a record that was read from it, is unknown."""
    if isinstance(value, str):
        return UNKNOWN in value
    if isinstance(value, dict):
        return any(map(holds_unknown, value)) or any(map(holds_unknown, value.values()))
    return isinstance(value, list | tuple) and any(map(holds_unknown, value))


def is_made_up(name: str) -> bool:
    """Whether a name holds text of the bot's own, so that it says nothing about the names in a cluster."""
    return UNKNOWN in name or RELEASE_NAME in name or "$" in name


class Requirement(NamedTuple):
    """One condition on labels. A nodeSelector entry is `In` with one value."""

    key: str
    operator: str
    values: tuple[str, ...] = ()
    on_field: bool = False  # from matchFields: the key is a field of the node, not a label

    def __str__(self) -> str:
        if self.operator == "In" and len(self.values) == 1:
            return f"{self.key}={self.values[0]}"
        if self.operator in ("Exists", "DoesNotExist"):
            return self.key if self.operator == "Exists" else f"!{self.key}"
        shown = [*self.values[:5], f"{len(self.values) - 5} more"] if len(self.values) > 6 else self.values
        return f"{self.key} {self.operator.lower()} ({', '.join(shown)})"

    @property
    def needs_label(self) -> bool:
        """Whether a node that lacks the key fails this requirement."""
        return self.operator not in ("NotIn", "DoesNotExist")

    def matches(self, value: str | None) -> bool:
        """Whether this requirement holds for the label's value. None stands for a missing label."""
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
            case "Gt" | "Lt" if value is not None and len(self.values) == 1:
                number, bound = _int64(value), _int64(self.values[0])
                if number is not None and bound is not None:
                    return number > bound if self.operator == "Gt" else number < bound
        return False


def _int64(text: str) -> int | None:
    """The number as Go's ParseInt reads it, or None: it takes no underscores, non-ASCII digits or overflow."""
    digits = text[1:] if text[:1] in ("+", "-") else text
    if not (digits.isascii() and digits.isdigit()) or len(digits) > 100:
        return None
    return int(text) if -(2**63) <= int(text) < 2**63 else None


Term = tuple[Requirement, ...]  # all must hold


def selects(selector: Term | None, labels: Mapping[str, str]) -> bool:
    """Whether a label selector matches. A missing one matches nothing, an empty one everything."""
    return selector is not None and all(each.matches(labels.get(each.key)) for each in selector)


class Toleration(NamedTuple):
    key: str = ""
    operator: str = "Equal"
    value: str = ""
    effect: str = ""
    seconds: int | None = None


class PodTerm(NamedTuple):
    """One pod affinity or anti-affinity term."""

    topology_key: str
    selector: Term | None
    weight: int | None = None  # None: required
    namespaces: tuple[str, ...] = ()
    namespace_selector: Term | None = None
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()

    @property
    def hard(self) -> bool:
        return self.weight is None


class Spread(NamedTuple):
    topology_key: str
    selector: Term | None
    max_skew: int = 1
    hard: bool = True  # DoNotSchedule
    min_domains: int = 1
    honors_affinity: bool = True
    honors_taints: bool = False
    match_label_keys: tuple[str, ...] = ()


class Placement(NamedTuple):
    """Everything in a pod spec that chooses nodes. Tuples are sorted and hold no duplicates."""

    node_selector: Term = ()
    node_name: str = ""
    required: tuple[Term, ...] | None = None  # node affinity: one term must hold, and an empty term never does
    preferred: tuple[tuple[int, Term], ...] = ()
    pod_affinity: tuple[PodTerm, ...] = ()
    pod_anti_affinity: tuple[PodTerm, ...] = ()
    tolerations: tuple[Toleration, ...] = ()
    spread: tuple[Spread, ...] = ()
    runtime_class: str = ""

    def requirements(self) -> Iterator[tuple[str, Requirement]]:
        """Every hard condition on a node's labels or name, with the field that holds it."""
        yield from (("nodeSelector", each) for each in self.node_selector)
        if self.node_name:
            yield "nodeName", Requirement(NODE_NAME, "In", (self.node_name,), on_field=True)
        yield from (("affinity", each) for term in self.required or () for each in term)
        for spread in self.spread:
            if spread.hard:
                yield "topologySpreadConstraints", Requirement(spread.topology_key, "Exists")
