"""Trace one site-specific requirement of one workload to its line, and find the settings that remove it."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from bot.experiments.causes.locating import TextMatch, entries_with, locate
from bot.experiments.runner import VariantRunner
from bot.gotemplate import conditions
from bot.gotemplate.analysis import TextSpan, Use
from bot.gotemplate.conditions import Settings
from bot.gotemplate.fields import field_of, placement_value, portable_value, spec_field
from bot.gotemplate.symbols import ANY
from bot.model.facts import Origin
from bot.model.rendering import FileRole, ValuePath
from bot.model.review import Location
from bot.placement.pod.constraints import Requirement
from bot.placement.pod.labels import OS, is_own_key, site_specific
from bot.placement.pod.workloads import Workload
from bot.support import values
from bot.support.memo import once

_TRIALS = 48


def frees(runner: VariantRunner, workload: Workload, requirements: Sequence[Requirement], settings: Settings) -> bool:
    """Whether those settings remove the requirements, keep every workload, and bring nothing worse."""
    rendering = runner.trial(settings)
    # Where the text is still there, a second key of the same name only hides it, and that is not valid YAML.
    words = [(each.key, *each.values[:1]) for each in requirements]
    if any(all(rendering.text.count(word) >= runner.baseline.text.count(word) for word in some) for some in words):
        return False
    after = {each.key: each for each in rendering.workloads}
    twin = after.get(workload.key)
    if twin is None or any(each.key not in after for each in runner.baseline.workloads):
        return False
    # Dropping one of several ORed terms frees nothing while another private one is left.
    fewer_terms = 0 < len(twin.placement.required or ()) < len(workload.placement.required or ())
    allowed = set() if fewer_terms else {each for _, each in site_specific(workload.placement)} - set(requirements)
    return (
        all(each in allowed for _, each in site_specific(twin.placement))
        and set(twin.problems) <= set(workload.problems)
        and (twin.placement.required is None or any(twin.placement.required))
    )


def value_path(runner: VariantRunner, location: Location | None, word: str) -> ValuePath:
    """The value that holds `word` on that line; without a line, any that holds it."""
    ranked: list[tuple[int, bool, ValuePath]] = [(0, False, ())]
    for path, at in entries_with(runner, word):
        # Through a YAML anchor, one line can stand at several paths.
        is_placement = bool(placement_value(path))
        if location is None and at is None and is_placement:
            ranked.append((1, True, path))
        elif location and at and at.path == location.path and at.line <= location.line:
            ranked.append((at.line, is_placement, path))
    return max(reversed(ranked), key=lambda each: each[:2])[2]


def shown_path(path: ValuePath) -> str:
    """The dotted path, cut off after the placement value that it leads into."""
    return values.dotted(placement_value(path) or path)


class Tracer:
    """The search for one requirement's origin. Making one finds the line, which can take a render."""

    def __init__(self, runner: VariantRunner, workload: Workload, field: str, requirement: Requirement) -> None:
        self.runner, self.workload, self.field, self.requirement = runner, workload, field, requirement
        # A private key is the problem whatever its value. Under a well-known key, the value is.
        self.by_key = is_own_key(requirement) or not requirement.values
        self.word = requirement.key if self.by_key else requirement.values[0]
        self.match = match = locate(runner, workload, field, self.word, "" if self.by_key else requirement.key)
        self.location = match.location if match else None
        self.path = (
            () if match and match.role is not FileRole.DEFAULTS else value_path(runner, self.location, self.word)
        )
        self.in_vain: set[int] = set()  # the trials that are known not to remove it

    @once
    def trials(self) -> list[Settings]:
        """The settings that may remove it, the likeliest first. One more than are tried, to tell if any is left."""
        if self._given_by:
            return []
        own = chain(self._removals(self.path), self._replacements(self.path)) if self.path else iter(())
        return list(islice(chain(own, self._overrides(self.match, self.path)), _TRIALS + 1))

    @once
    def read(self) -> frozenset[ValuePath]:
        """The values that its workload's template reads."""
        return frozenset(self.runner.analysis.paths_of(self.workload.template))

    @property
    def _given_by(self) -> FileRole | None:
        """The role of its file, if it is not the chart's own. The config's inline values are in no file."""
        if self.match and self.match.role in (FileRole.TEST, FileRole.OVERRIDE):
            return self.match.role
        is_inline = not (self.match or self.path) and self.word in repr(self.runner.variant.inline)
        return FileRole.OVERRIDE if is_inline else None

    def trace(self) -> tuple[Origin, Settings | None]:
        match, path = self.match, self.path
        if self._given_by:
            return Origin(self._given_by, self.location), None
        role = FileRole.DEFAULTS if path else match.role if match else FileRole.TEMPLATE
        left = (each for number, each in enumerate(self.trials[:_TRIALS]) if number not in self.in_vain)
        settings = next((each for each in left if frees(self.runner, self.workload, [self.requirement], each)), None)
        fed = [] if path or (self.by_key and not (match and match.is_part)) else self._uses_at(match)
        is_left = role is FileRole.TEMPLATE and settings is None and not fed and not (match and match.is_guess)
        origin = Origin(
            role=role,
            location=self.location,
            in_repository=match is not None,
            values_path=shown_path(path or next(iter(settings or ()), ()) or (fed[0].path if fed else ())),
            clears=self.runner.override(settings) if settings else None,
            constant=is_left and len(self.trials) <= _TRIALS and not self._is_fallback(match),
        )
        return origin, settings

    def _is_fallback(self, match: TextMatch | None) -> bool:
        """Whether a value takes the place of the text, though not in a shape that the trials knew."""
        runner, analysis = self.runner, self.runner.analysis
        printed = [use.path for use in analysis.uses_of(self.workload.template) if use.printed]
        after_default = re.compile(rf"\b(default|coalesce)\b[^|]*{re.escape(self.word)}")

        def is_replaced(span: TextSpan) -> bool:
            if span.is_action and after_default.search(span.text) and "merge" not in span.text.lower():
                return bool(self._uses_at(match))
            guards = analysis.own_guards(span.place)
            ways = (way for guard in guards for way in conditions.defeating(guard, runner.values))
            return any(
                # A trial that fails, as when the schema knows other settings than ours, proves nothing.
                trial.failure or (is_printed and trial.text.count(self.word) < runner.baseline.text.count(self.word))
                for way in ways
                for trial, is_printed in [(runner.trial(way), any(way[path] and path in printed for path in way))]
            )

        return any(map(is_replaced, self._spans(match)))

    def _removals(self, path: ValuePath) -> Iterator[Settings]:
        """Settings that remove the entry or what holds it. The smallest that leaves a valid rest comes first."""
        top = len(placement_value(path) or path)

        def leaves_valid_rest(end: int) -> bool:
            parent = values.get(self.runner.values, path[: end - 1])
            is_record = isinstance(parent, dict) and bool({"operator", "topologyKey"} & parent.keys())
            return end == top or not (is_record or path[end - 2] == "values" or len(parent or ()) == 1)

        for end in sorted(range(len(path), top - 1, -1), key=lambda end: not leaves_valid_rest(end)):
            yield {path[:end]: values.MISSING}
        if isinstance(values.get(self.runner.values, path), str) and path[-1] != self.word:
            yield {path: ""}

    def _replacements(self, path: ValuePath) -> Iterator[Settings]:
        """Settings that name a label which every node has, for a chart that takes key and value as two values."""
        if (
            self.by_key
            and values.get(self.runner.values, path) == self.word
            and not any(isinstance(step, int) for step in path)
        ):
            for other, value in values.walk(dict(self.runner.values)):
                if value in self.requirement.values and other[:-2] == path[:-2]:
                    yield {path: OS, other: "linux"}

    def _overrides(self, match: TextMatch | None, origin: ValuePath) -> Iterator[Settings]:
        """Settings for each value that the line, its conditions or that field of the workload depend on."""
        current, spans = self.runner.values, self._spans(match)
        printers = self.runner.analysis.printing(origin) if origin else []
        for place in [each.place for each in spans] + [use.place for use in printers]:
            for guard in reversed(place.guards):
                yield from conditions.defeating(guard, current)
        uses = [use for use in self.runner.analysis.uses_of(self.workload.template) if ANY not in use.path]
        for path in dict.fromkeys(use.path for use in uses):
            if (field := field_of(path)) and spec_field(field) == self.field:
                yield {path: portable_value(field, values.get(current, path))}
        for use in self._uses_at(match):
            yield {use.path: values.MISSING}
        if any(span.is_action for span in spans):
            # The text goes into a variable, which any condition further on may replace.
            for path in dict.fromkeys(use.path for use in uses if isinstance(values.get(current, use.path), bool)):
                yield {path: not values.get(current, path)}

    def _spans(self, match: TextMatch | None) -> list[TextSpan]:
        found = [
            each
            for each in self.runner.analysis.spans
            if self.word in each.text
            and (
                match is None
                or (each.place.template.file == match.location.path and each.first <= match.location.line <= each.last)
            )
        ]
        return [each for each in found if each.place.top.name == self.workload.template] or found

    def _uses_at(self, match: TextMatch | None) -> list[Use]:
        if match is None:
            return []
        uses = self.runner.analysis.uses
        return [
            use
            for use in uses
            if (use.place.template.file, use.line) == match.location and use.path and ANY not in use.path
        ]
