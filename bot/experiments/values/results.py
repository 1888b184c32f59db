"""Where a probe's marks ended up in a render."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bot.experiments.runner import VariantRunner
from bot.experiments.values.probes import MARK, Probe
from bot.gotemplate.fields import CLASSES, spec_field
from bot.model.facts import Symptom
from bot.model.rendering import Rendering
from bot.model.review import Location
from bot.placement.pod.constraints import FILLER
from bot.placement.pod.labels import site_specific
from bot.placement.pod.parsing import AFFINITIES, FIELDS
from bot.placement.pod.workloads import Workload
from bot.render.manifests.documents import documents, may_hold_placement, read_document
from bot.support import values
from bot.support.shapes import as_map, as_text

_MARKS = re.compile(rf"({MARK}\d+x)([ab])")

_FIELD_KEY = re.compile(rf"\n( +)({'|'.join((*FIELDS, *CLASSES))}):")
_COMMENT = re.compile(r"\n[ \t]*#.*")


class ProbeFailure(NamedTuple):
    """What went wrong with a value that was set."""

    symptom: Symptom
    names: tuple[str, ...] = ()
    workload: Workload | None = None
    template: str = ""
    location: Location | None = None
    seen_with: tuple[str, ...] = ()


class ProbeResult(NamedTuple):
    """Where one probe arrived in a render."""

    reached: Sequence[Workload] = ()
    misplaced: Sequence[ProbeFailure] = ()
    seen: bool = False  # anywhere in the output, such as in a config file that an operator reads


class _Holder(NamedTuple):
    """A workload whose object holds marks."""

    workload: Workload
    raw: Mapping[str, Any]
    placed: Counter[str]  # the marks in its placement
    written: Counter[str]  # those in the text of its object
    parsed: Counter[str]  # those that parsing leaves
    repeated: set[str]  # the fields whose key stands twice in its pod spec


def _identity(raw: Mapping[str, Any], template: str) -> tuple[str, str, str]:
    name = as_text(as_map(raw, "metadata").get("name")).replace(FILLER, "example")
    return template, as_text(raw.get("kind")), name


def _marks(text: str) -> Counter[str]:
    return Counter(map("".join, _MARKS.findall(text)))


class ProbedOutput:
    """A render with probes set, indexed by the marks that each workload holds."""

    def __init__(self, runner: VariantRunner, rendering: Rendering) -> None:
        self._runner = runner
        self._seen = {mark for mark, _ in _MARKS.findall(rendering.text)}
        self._holders: dict[str, list[_Holder]] = defaultdict(list)
        by_object: dict[tuple[str, str, str], list[Workload]] = defaultdict(list)
        for workload in rendering.workloads:
            by_object[workload.template, workload.kind, workload.name].append(workload)
        # The text has what parsing loses: the first of two keys with one name.
        texts: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        for document, template in documents(rendering.text):
            is_read = MARK in document and may_hold_placement(document)
            if is_read and len(objects := read_document(document, template)[0]) == 1:
                texts[_identity(objects[0], template)].append(document)
        for raw, template in rendering.objects:
            workloads, own = by_object[_identity(raw, template)], texts[_identity(raw, template)]
            parsed = _marks(repr(raw)) if own or workloads else Counter()
            written = _marks(_COMMENT.sub("", own[0])) if len(own) == 1 else parsed
            # Two built-in objects may share a name; each has one workload, in the same order.
            for workload in [workloads.pop(0)] if workloads and workloads[0].native else workloads:
                placed = _marks(repr((workload.placement, workload.priority_class)))
                keys = Counter(_FIELD_KEY.findall(own[0]) if len(own) == 1 and workload.native else ())
                repeated = {name for (_, name), count in keys.items() if count > 1 and count > repr(raw).count(name)}
                for mark in {each[:-1] for each in placed | written}:
                    self._holders[mark].append(_Holder(workload, raw, placed, written, parsed, repeated))

    def of(self, probe: Probe) -> ProbeResult:
        reached, misplaced = [], []
        for workload, raw, placed, written, parsed, repeated in self._holders[probe.mark]:
            if spec_field(probe.field) in workload.unknown:
                reached.append(workload)  # the placement leaves out what is mixed with unknown text
                continue
            lost = sorted(each for each in written.keys() - placed.keys() if each.startswith(probe.mark))
            arrived = [each for each in placed if each.startswith(probe.mark)]
            failures = (found for mark in lost for found in _failures(probe, mark, workload, raw, bool(arrived)))
            failure = next(failures, None) or (self._invalid(probe, workload) if arrived else None)
            is_twice = any(written[each] > max(1, parsed[each]) for each in arrived) or (
                spec_field(probe.field) in repeated and not self._is_pinned(workload)
            )
            if arrived and is_twice and not failure:
                failure = ProbeFailure(Symptom.TWICE)
            if failure:
                misplaced.append(failure._replace(workload=workload, template=workload.template))
            elif arrived:
                reached.append(workload)
        return ProbeResult(reached, misplaced, probe.mark in self._seen)

    def _is_pinned(self, workload: Workload) -> bool:
        """Whether it has a site-specific constraint without the probe. The finding for that tells of the line."""
        return any(
            each.key == workload.key and site_specific(each.placement) for each in self._runner.baseline.workloads
        )

    def _invalid(self, probe: Probe, workload: Workload) -> ProbeFailure | None:
        """The failure of a value that arrives, where the template makes the field invalid around it."""
        problems = [each for each in workload.problems if each.field == spec_field(probe.field)]
        # An operator may have an `affinity` of its own shape, which the value is then meant to have.
        problems = [each for each in problems if each.absent[-2:-1] != (probe.field,)]
        if problems:
            known = {
                each.subject
                for twin in self._runner.baseline.workloads
                if twin.key == workload.key
                for each in twin.problems
            }
            problems = [each for each in problems if each.subject not in known]
        return ProbeFailure(Symptom.INVALID, (problems[0].detail,)) if problems else None


def _failures(
    probe: Probe, mark: str, workload: Workload, raw: Mapping[str, Any], arrived: bool
) -> Iterator[ProbeFailure]:
    """What is wrong with a mark that is in the object but not in its placement. Nothing, if that may be meant."""
    name = spec_field(probe.field)
    wanted = (*workload.path, name)
    found = [
        (path, value)
        for path, value in values.walk(raw)
        if mark in str(path[-1]) or (isinstance(value, str) and mark in value)
    ]
    # A chart may set one kind of affinity itself and take the others from the value.
    if not found and not (arrived and name == "affinity") and (workload.native or not arrived):
        yield ProbeFailure(Symptom.OVERWRITTEN)
    for path, value in found:
        is_text = mark not in (path[-1], value)
        if name in CLASSES and not str(path[-1]).lower().startswith(name.lower().removesuffix("name")):
            continue  # a name may be handed to the program too, as in a variable
        # A custom resource may take a value anywhere, but a pod template in it is a pod template.
        in_template = (
            workload.path[-2:] == ("template", "spec") and path[: len(workload.path) - 1] == workload.path[:-1]
        )
        if is_text and path[: len(wanted)] == wanted and len(path) <= len(wanted) + 1:
            yield ProbeFailure(Symptom.AS_TEXT, (name,))
        elif not is_text and (workload.native or in_template or (arrived and path[:-1] == workload.path)):
            end = next((index + 1 for index, step in enumerate(path) if step in (*FIELDS, *CLASSES)), len(path) - 1)
            if arrived:
                yield ProbeFailure(Symptom.PARTLY_INDENTED)
            elif path[: len(workload.path)] == workload.path and str(path[len(workload.path)]).startswith(
                (MARK, *AFFINITIES)
            ):
                yield ProbeFailure(Symptom.BESIDE_KEY, (name,))
            elif path[:end] == wanted:
                yield ProbeFailure(Symptom.WRONG_SHAPE, (name,))
            else:
                yield ProbeFailure(Symptom.WRONG_PATH, (values.dotted(path[:end]), values.dotted(wanted)))
