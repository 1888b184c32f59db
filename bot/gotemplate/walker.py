"""Follow a chart's templates and their helpers without running them."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from bot.gotemplate import parser
from bot.gotemplate.analysis import Place, RequiredValue, Scopes, TemplateAnalysis, TextSpan, Use
from bot.gotemplate.parser import Block, Commands, Group, Node, TemplateAction, Text
from bot.gotemplate.symbols import (
    ANY,
    OPAQUE,
    Call,
    Guard,
    Guarded,
    Literal,
    Root,
    Symbol,
    Table,
    Value,
    either,
    member,
    parts,
    paths,
)
from bot.model.rendering import Template, Templating, ValuePath
from bot.support import records
from bot.support.cache import Cache, digest
from bot.support.memo import memoized

Switches = tuple[tuple[ValuePath, ValuePath], ...]

_STEPS = 400_000
_DEPTH = 16
_REPEATS = 6
_CONSTANTS = {"true": True, "false": False, "nil": None}
_MUTATING = ("set", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite")
_SAME = ("deepCopy", "mustDeepCopy", "required")
_KIND = re.compile(r"(?m)^(?:- |  )?kind: *[\"']?(\w*)")
_NO_PODS = re.compile(r"Service|ConfigMap|Secret|Role|Definition$|Policy$|Ingress|(Route|Monitor|Rule|Budget|scaler)$")
_NUMBER = re.compile(r"-?[0-9]{1,18}")
_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
_OPEN_KEY = re.compile(r"""([\w./-]+):[ \t]*(?:["']?[^\s#]*|\s*)\Z""")
_AROUND_PLACEMENT = re.compile(r"(?i)spec$|template|pod|values|selector$|affinit|toleration|spread|class")
_HARMLESS_HELPER = re.compile(r"(?i)(names?|labels|annotations|version|pullSecrets|images?|namespace)(\.\w+)?$")
_TESTS = re.compile(r"\b(eq|ne|ternary|empty|not|and|or|has\w*|contains|regexMatch|semverCompare) ")
_lock = threading.Lock()

PLACES = re.compile(r"containers:|odeSelector|nodeName|ffinity|olerations|opologySpread|runtimeClassName")


def pod_kinds(text: str) -> int:
    """How many objects that may run pods start in this template text."""
    return sum(not _NO_PODS.search(kind) for kind in _KIND.findall(text))


def analyse(templating: Templating, everything: bool, cache: Cache | None = None) -> TemplateAnalysis:
    """The analysis of a chart's templates: of all with `everything`, else of those with a part in placement."""
    switches = tuple(templating.switches.items())
    # Base and head, and the releases of one chart, have the same templates and ask at the same time.
    with _lock:
        return _recent(cache or Cache(None))(templating.templates, switches, everything)


@memoized
def _recent(cache: Cache) -> Callable[[tuple[Template, ...], Switches, bool], TemplateAnalysis]:
    """A function that gives an analysis from memory, else from the disk, else anew."""

    @lru_cache(maxsize=8)
    def stored(templates: tuple[Template, ...], switches: Switches, everything: bool) -> TemplateAnalysis:
        key = digest("analysis", records.version(), repr((templates, switches, everything)))
        found: TemplateAnalysis | None = records.loads(cache.get(key))
        if found is None:
            found = _analyse(templates, switches, everything)
            with suppress(RecursionError):
                cache.put(key, records.dumps(found))
        return found

    return stored


def _analyse(templates: tuple[Template, ...], switches: Switches, everything: bool) -> TemplateAnalysis:
    walker = _Walker(templates, dict(switches))
    try:
        for template in templates:
            text = template.text
            if template.name.rpartition("/")[2].startswith(("_", "NOTES.txt")):
                continue
            if everything or not _KIND.search(text) or pod_kinds(text) or PLACES.search(text):
                walker.start(template, parser.parse(text))
        if walker.calls_by_computed_name:
            for name, (template, body) in walker.helpers.items():
                if name not in walker.called:
                    walker.start(template, body, Guard(OPAQUE, True))
    except RecursionError:
        walker.analysis.complete = False
    return walker.analysis


class _Walker:
    def __init__(self, templates: Sequence[Template], switches: Mapping[ValuePath, ValuePath]) -> None:
        self.analysis = TemplateAnalysis()
        self.switches = switches
        self.walked: dict[tuple[str, Symbol], tuple[tuple[Guard, ...], Symbol]] = {}
        self.called: set[str] = set()
        self.calls_by_computed_name = False
        self.steps = 0
        self.repeats: Counter[object] = Counter()
        self.last_text = ""  # the literal text that stands right before the action that is being followed
        self.helpers = {
            node.source.split()[0].strip('"`'): (template, node.body)
            for template in templates
            if "define" in template.text
            for node in parser.parse(template.text)
            if isinstance(node, Block) and node.keyword == "define" and node.source
        }

    def start(self, template: Template, nodes: list[Node], *guards: Guard) -> None:
        root, self.walked, self.repeats = Root(template.scope), {}, Counter()
        enabled = [
            Guard(Call("enabled", (Value(switch),)), True)
            for scope, switch in self.switches.items()
            if template.scope[: len(scope)] == scope
        ]
        self.walk(nodes, Place(template, template, (*enabled, *guards), root, Scopes({"$": root})), [])

    def walk(self, nodes: list[Node], place: Place, printed: list[Symbol]) -> None:
        for node in nodes:
            self.steps += 1
            if self.steps > _STEPS:
                self.analysis.complete = False
                return
            if isinstance(node, Text):
                self.analysis.spans.append(TextSpan(place, node.line, node.text))
                self.last_text = node.text
                printed.append(Guarded(Literal(node.text.strip()), place.guards[place.entered :]))
            elif isinstance(node, TemplateAction):
                self.action(node, place, printed)
            elif node.keyword != "define":
                self.block(node, place, printed)

    def action(self, node: TemplateAction, place: Place, printed: list[Symbol]) -> None:
        names, declares, commands = parser.pipeline(node.source)
        symbol = self.commands(commands, place, node)
        if '"' in node.source:
            self.analysis.spans.append(TextSpan(place, node.line, node.source, is_action=True))
        if not names:
            self.last_text = ""
            printed.append(Guarded(symbol, place.guards[place.entered :]) if isinstance(symbol, Literal) else symbol)
            if not (isinstance(symbol, Call) and symbol.function == "include"):
                self.use(symbol, place, node, printed=True)
                if _TESTS.search(node.source):
                    self.use(symbol, place, node, printed=False)
        elif declares:
            place.variables[names[0]] = symbol
        else:
            scope = next((each for each in place.variables.maps if names[0] in each), place.variables)
            scope[names[0]] = either(scope.get(names[0], OPAQUE), symbol)

    def block(self, node: Block, place: Place, printed: list[Symbol]) -> None:
        names, _, commands = parser.pipeline(node.source)
        symbol = self.commands(commands, place, node)
        self.use(symbol, place, node, printed=False)
        dot = member(symbol, ANY) if node.keyword == "range" else symbol
        variables = place.variables.new_child(dict(zip(reversed(names), (dot, OPAQUE), strict=False)))
        condition = Call("range", (symbol,)) if node.keyword == "range" else symbol
        inner = place._replace(guards=(*place.guards, Guard(condition, True)), variables=variables)
        self.walk(node.body, inner if node.keyword == "if" else inner._replace(dot=dot), printed)
        if node.otherwise:
            self.walk(node.otherwise, inner._replace(guards=(*place.guards, Guard(symbol, False))), printed)

    def use(self, symbol: Symbol, place: Place, node: TemplateAction | Block, printed: bool, **how: bool) -> None:
        if not isinstance(symbol, Literal):
            for path in dict.fromkeys(paths(symbol, content=printed)):
                # A helper that is called again and again shows nothing new after a few calls.
                key = (path, printed, place.template.name, node.line, *how)
                self.repeats[key] += 1
                if self.repeats[key] <= _REPEATS:
                    self.analysis.uses.append(Use(path, place, node.line, printed, **how))

    def commands(self, commands: Commands, place: Place, node: TemplateAction | Block) -> Symbol:
        piped: list[Symbol] = []
        for first, *rest in commands:
            arguments = [*(self.operand(word, place, node) for word in rest), *piped]
            if isinstance(first, str) and first[0].isalpha() and first not in _CONSTANTS:
                piped = [self.call(first, arguments, place, node)]
            else:
                piped = [self.operand(first, place, node)]
        return piped[0] if piped else OPAQUE

    def operand(self, word: str | Group, place: Place, node: TemplateAction | Block) -> Symbol:
        if isinstance(word, Group):
            symbol, fields = self.commands(word.commands, place, node), list(word.fields)
        elif word[0] in ".$":
            start, *fields = word.rstrip(".").split(".")
            symbol = place.variables.get(start, OPAQUE) if start else place.dot
        elif word[0] in '"`':
            return Literal(word[1:-1])
        elif word in _CONSTANTS:
            return Literal(_CONSTANTS[word])
        else:
            return Literal(int(word)) if _NUMBER.fullmatch(word) else self.call(word, [], place, node)
        return self.members(symbol, fields)

    def members(self, symbol: Symbol, names: Sequence[str | int]) -> Symbol:
        for name in names:
            symbol = member(symbol, name)
            if isinstance(symbol, Call) and (symbol is OPAQUE or OPAQUE in symbol.arguments):
                self.analysis.unresolved.add(str(name))
        return symbol

    def call(self, function: str, arguments: list[Symbol], place: Place, node: TemplateAction | Block) -> Symbol:
        if function == "dict":
            return Table(dict(zip(map(_step, arguments[::2]), arguments[1::2], strict=False)))
        if function in ("list", "tuple"):
            return Table(dict(enumerate(arguments)))
        if not arguments:
            return Call(function)
        if function == "required" or (function == "fail" and place.guards):
            pieces = (each for text in _STRING.findall(node.source) for each in re.split(r"%[\d.]*\w|\\.", text))
            guard = Guard(arguments[-1], True) if function == "required" else place.guards[-1].negated()
            self.analysis.required_values.append(RequiredValue(max(pieces, key=len, default="").strip(), guard, place))
        if function in ("include", "template"):
            return self.include(arguments[0], arguments[1] if arguments[1:] else OPAQUE, place, node)
        if function in ("index", "get"):
            self.use(Call(function, tuple(arguments[1:])), place, node, printed=False)
            return self.members(arguments[0], [_step(each) for each in arguments[1:]])
        if function == "dig" and len(arguments) > 2:
            return either(self.members(arguments[-1], [_step(each) for each in arguments[:-2]]), arguments[-2])
        if function == "tpl":
            if isinstance(arguments[0], Value):
                self.analysis.texts.add(arguments[0].path)
            # The text may read whatever its context holds, but a text that reads `.Values` is walked itself.
            return Call(function, tuple(each for each in arguments if not isinstance(each, Root)))
        if function == "set" and isinstance(arguments[0], Table) and len(arguments) == 3:
            entries, key = arguments[0].entries, _step(arguments[1])
            entries[key] = either(entries.get(key, arguments[2]), arguments[2])
            return arguments[0]
        # These change their first argument, through which the others may then be read.
        is_fresh = isinstance(arguments[0], Table) and not arguments[0].entries and "dict" in node.source
        if function in _MUTATING and not is_fresh:
            self.use(Call(function, tuple(arguments[1:])), place, node, printed=True, is_copy=True)
        return arguments[-1] if function in _SAME else Call(function, tuple(arguments))

    def include(self, name: Symbol, argument: Symbol, place: Place, node: TemplateAction | Block) -> Symbol:
        helper = str(name.value) if isinstance(name, Literal) else ""
        if helper in self.helpers and helper not in place.calls and len(place.calls) < _DEPTH:
            self.called.add(helper)
            # A second call under the same conditions, or more, can show nothing that the first did not.
            guards, result = self.walked.get((helper, argument), ((), None))
            if result and place.guards[: len(guards)] == guards:
                return result
            template, body = self.helpers[helper]
            printed: list[Symbol] = []
            inner = Place(
                place.top,
                template,
                place.guards,
                argument,
                Scopes({"$": argument}),
                (*place.calls, helper),
                len(place.guards),
            )
            self.walk(body, inner, printed)
            result = Call("include", tuple(printed[:40]))
            if isinstance(argument, Root | Value):
                self.walked[helper, argument] = place.guards, result
            return result
        if not helper and "Template." not in node.source:
            self.calls_by_computed_name = True
        # A helper that we cannot follow may print anything that it is given. One that is missing may read any value.
        is_missing = bool(helper) and helper not in self.helpers and "/" not in helper
        if is_missing and self.may_place(helper, place):
            roots = (Value(each.scope) for each in parts(argument) if isinstance(each, Root))
            self.use(Call("include", tuple(roots)), place, node, printed=True, is_guess=True)
        self.use(Call("include", (argument,)), place, node, printed=True, is_guess=True)
        return OPAQUE

    def may_place(self, helper: str, place: Place) -> bool:
        """Whether what a missing helper prints here could be a placement field, or hold one."""
        if _KIND.search(place.top.text) and not pod_kinds(place.top.text):
            return False
        key = _OPEN_KEY.search(self.last_text[-200:])
        return not _HARMLESS_HELPER.search(helper) and not (key and not _AROUND_PLACEMENT.search(key[1]))


def _step(symbol: Symbol) -> str | int:
    return symbol.value if isinstance(symbol, Literal) and isinstance(symbol.value, str | int) else ANY
