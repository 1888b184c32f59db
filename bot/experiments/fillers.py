"""Make up the values without which a chart refuses to render. Made-up text is unknown, so no rule judges it."""

import re
from collections.abc import Iterator

from bot.experiments import schemas
from bot.experiments.modes import shaped
from bot.experiments.runner import VariantRunner
from bot.gotemplate import conditions
from bot.gotemplate.conditions import Settings
from bot.gotemplate.symbols import Guard, Value, paths
from bot.model.rendering import RenderFailure
from bot.placement.pod.constraints import FILLER
from bot.support import values

_RENDERS = 10
_SWITCH = re.compile(r"(?i)enable|create|accept|agree")
_LACKS_VALUE = re.compile(r"nil pointer|invalid value; expected|expected string; got interface|(of|untyped) nil")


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
        for path in named + at_fault:
            yield from _meeting(runner, Guard(Value(path), True))


def _meeting(runner: VariantRunner, guard: Guard) -> Iterator[Settings]:
    """The settings that make a guard hold, if it takes any. What has no default is text, unless it names a switch."""
    if way := conditions.satisfying([guard], runner.values, runner.settings):
        texts = {path for path in way if values.get(runner.values, path) is None and not _SWITCH.search(str(path[-1]))}
        yield {
            path: FILLER if value is True and path in texts else value for path, value in shaped(runner, way).items()
        }
