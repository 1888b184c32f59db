"""Make up the values without which a chart refuses to render. Made-up text is unknown, so no rule judges it.

A constraint that holds such text is left out, such a toleration tolerates everything, and such a selector is not empty.
"""

import re
from collections.abc import Iterator

from bot.experiments import schemas
from bot.experiments.modes import shaped
from bot.experiments.runner import VariantRunner
from bot.gotemplate import conditions
from bot.gotemplate.conditions import Settings
from bot.gotemplate.symbols import ANY, Guard, Value, paths
from bot.model.rendering import FileRole, RenderFailure, ValuePath, merged
from bot.placement.pod.constraints import FILLER
from bot.support import limits, parallel, values

_RENDERS = 10
_SWITCH = re.compile(r"(?i)enable|create|accept|agree")
_LACKS_VALUE = re.compile(r"nil pointer|invalid value; expected|expected string; got interface|(of|untyped) nil")
_WRONG_SHAPE = re.compile(r"YAML parse error|can't evaluate field|can't iterate over|wrong type for|on type string")


def with_fillers(runners: list[VariantRunner]) -> list[VariantRunner]:
    """The runners of one chart, with made-up values under each variant that renders only with them.

    A variant that the config names must render as it is. So must a `ci/` file while a stranger can render another,
    since many are meant to be rejected.
    """
    failing = [
        each
        for each in runners[: limits.VARIANTS]
        if (failure := each.baseline.failure) and not (failure.is_syntax or each.variant.expected)
    ]
    if not (failing and runners[0].source.owns_defaults()):
        return runners
    unbound = [each for each in runners if not each.variant.bound]
    is_stuck = runners[0] in failing and all(each.baseline.failure for each in unbound)
    first = with_required_values(runners[0]) if is_stuck else runners[0]

    def filled(runner: VariantRunner) -> VariantRunner:
        if runner is runners[0] or runner not in failing:
            return first if runner is runners[0] else runner
        under = {path: value for path, value in first.fillers.items() if not _is_stated(runner, path)}
        tried = runner.filled(under) if under else runner
        tried = with_required_values(tried) if runner.variant.bound else tried
        return runner if any(_is_stated(runner, path) for path in tried.fillers) else tried

    tried = zip(runners, parallel.each(filled, runners), strict=True)
    return [runner if each.baseline.failure else each for runner, each in tried]


def _is_stated(runner: VariantRunner, path: ValuePath) -> bool:
    """Whether the variant's own values give that one, so that nothing made up may replace it."""
    own = (each for each in runner.templating.layers if each.role is not FileRole.DEFAULTS) if runner.templating else ()
    return values.get(merged(own), path) not in (None, "", {}, [])


def with_required_values(runner: VariantRunner) -> VariantRunner:
    """The runner with what `required`, `fail` and the schema ask for, as far as that can be worked out."""
    for _ in range(_RENDERS):
        failure = runner.baseline.failure
        if not failure or failure.is_syntax:
            break
        ways = (way for way in _ways(runner, failure) if not way.keys() & runner.switches.keys())
        changes = (way for way in ways if any(runner.fillers.get(path, way) != way[path] for path in way))
        if not (fillers := next(changes, None)):
            break
        runner = runner.filled(fillers)
    return runner


def _ways(runner: VariantRunner, failure: RenderFailure) -> Iterator[Settings]:
    """Settings that may each get past the failure, the likeliest first."""
    if schemas.is_refusal(failure):
        yield schemas.demanded(runner, failure)
        return
    analysis = runner.full_analysis
    demands = sorted(analysis.required_values, key=lambda each: -len(each.message))
    reached = [each for each in demands if conditions.satisfying(each.place.guards, runner.values) == {}]
    # Helm stops at the first `required`. Filling the others with it saves a render for each.
    others = {
        path: value
        for each in reached
        if isinstance(each.guard.condition, Value) and each.guard not in each.place.guards[-1:]
        for way in _meeting(runner, each.guard)
        for path, value in way.items()
        if value == FILLER
    }
    for demand in reached + demands:
        if len(demand.message) > 3 and demand.message in failure.message:
            for guard in (demand.guard, *(each.negated() for each in reversed(demand.place.guards))):
                yield from (others | way for way in _meeting(runner, guard))
            # A function that is not followed, such as `tpl`, may stand between the value and the test.
            for path in paths(demand.guard.condition):
                yield from _meeting(runner, Guard(Value(path), True))
    # The message may be put together from the text of other helpers.
    said = " ".join(failure.message.split())
    for span in analysis.spans if "execution error" in said else ():
        pieces = re.findall(r'"([^"%\\]+)', span.text) if span.is_action else [" ".join(span.text.split())]
        if span.place.guards and any(len(each) > 12 and each in said for each in pieces):
            yield from _meeting(runner, span.place.guards[-1].negated())
    if _LACKS_VALUE.search(said):
        named = [tuple(each.split(".")) for each in re.findall(r"at <\$?\.Values\.([\w.]+)>", said)]
        at_fault = [use.path for use in analysis.uses if (use.place.template.file, use.line) == failure.location]
        # A component's feature that has no default is switched off, and so is the same one of other components.
        for path in (each for each in named if each[2:] and each[-1] == "enabled"):
            alike = (use.path for use in analysis.uses if use.path[-2:] == path[-2:] and ANY not in use.path)
            yield {each: False for each in (path, *alike) if values.get(runner.values, each[:-1]) is None}
        for path in named + at_fault:
            yield from _meeting(runner, Guard(Value(path), True))
    if _WRONG_SHAPE.search(said):
        yield from _reshaped(runner)


def _reshaped(runner: VariantRunner) -> Iterator[Settings]:
    """A map or a list in place of a made-up text, where the chart then renders or gets as far as its next demand."""
    texts = [path for path, value in runner.fillers.items() if value == FILLER]
    for shape in ({FILLER: FILLER}, [FILLER]):
        for paths_tried in [*([each] for each in texts[-_RENDERS:]), *[texts] * (len(texts) > 1)]:
            way: Settings = dict.fromkeys(paths_tried, shape)
            failure = runner.render(way).failure
            if not failure or "execution error" in failure.message or _LACKS_VALUE.search(failure.message):
                yield way


def _meeting(runner: VariantRunner, guard: Guard) -> Iterator[Settings]:
    """The settings that make a guard hold, if it takes any. What has no default is text, unless it names a switch."""
    if way := conditions.satisfying([guard], runner.values, runner.settings):
        texts = {path for path in way if values.get(runner.values, path) is None and not _SWITCH.search(str(path[-1]))}
        yield {
            path: FILLER if value is True and path in texts else value for path, value in shaped(runner, way).items()
        }
