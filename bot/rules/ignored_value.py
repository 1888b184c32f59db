"""A placement value reaches nothing, breaks the render, or lands in the wrong place."""

from collections.abc import Iterator

from bot.model.facts import Experiment, Facts, Symptom, ValueFault
from bot.model.patches import (
    Declare,
    Mend,
    PrintValue,
    ReadFromRoot,
    Reindent,
    RemoveTwin,
    RemoveValues,
    Rename,
    Unguard,
)
from bot.model.review import Headline, Severity
from bot.placement.pod.constraints import FILLER
from bot.rules.base import Fault, rule
from bot.support.values import dotted
from bot.support.words import code, listed

_SYMPTOMS = {
    Symptom.UNREAD: "is read by no template of {source}{hint}",
    Symptom.ONLY_TESTED: "is tested but never printed{hint}",
    Symptom.DEAD_SECTION: "does nothing, since no template reads anything of the section {0}",
    Symptom.BORROWED: "is read by no template, and {workload} takes {0}, which is meant for another workload",
    Symptom.NOT_FROM_ROOT: "is read as `.Values` inside a `range` or `with`, where only `$.Values` holds the values",
    Symptom.LACKS_SECTION: "is read through {0}, which has no default, so the render fails unless that is set",
    Symptom.MISSPELT: "is read by no template; it looks like a slip for {0}",
    Symptom.NEEDS_OTHER_VALUE: "is printed only when {0} is set too",
    Symptom.NEEDS_OTHER_OFF: "is printed only when {0} is off",
    Symptom.HIDDEN_BY_DEFAULT: "reaches no workload, because the default of {names} comes first and is never empty",
    Symptom.REFUSED: "cannot be set, because `values.schema.json` refuses every valid {field}: {problem}",
    Symptom.TWICE: "makes its key stand twice in {workload}, which Kustomize, and so a post-renderer, refuses",
    Symptom.UNPROVEN: "could not be tried",
    Symptom.BREAKS_RENDER: "breaks the render once it is set: {0}",
    Symptom.INVALID: "makes {workload} invalid once it is set: {problem}",
    Symptom.OVERWRITTEN: "is overwritten in {workload}, where a key stands twice and the later one wins",
    Symptom.AS_TEXT: "lands in {workload} as text, where {0} must be a {shape}",
    Symptom.PARTLY_INDENTED: "lands in {workload} only in part: all but its first line is indented too little",
    Symptom.BESIDE_KEY: "is indented too little, so in {workload} its entries land beside the key {0}",
    Symptom.WRONG_SHAPE: "lands in {workload} in a shape that {0} does not take",
    Symptom.WRONG_PATH: "lands in {workload} at {0}, not at {1}",
    Symptom.DROPPED_IN_VARIANT: "reaches {workload} with {0} but not with {1}",
    Symptom.PATCH_MATCHES_NOTHING: "is set by a patch whose target, {0}, matches no object of {source}",
    Symptom.MISSES_WORKLOAD: "does not reach {workload}, and no other value does",
}
_LAYOUT = (Symptom.BREAKS_RENDER, Symptom.AS_TEXT, Symptom.PARTLY_INDENTED, Symptom.BESIDE_KEY, Symptom.WRONG_PATH)
_ADVICE = {
    Symptom.DEAD_SECTION: "Remove the section, or correct its name.",
    Symptom.HIDDEN_BY_DEFAULT: "Merge the two values, or move the default to the one that comes last.",
    Symptom.NEEDS_OTHER_VALUE: "Move it out of that condition.",
    Symptom.NEEDS_OTHER_OFF: "Move it out of that condition.",
    Symptom.REFUSED: "Give it the field's type in the schema and in its default.",
    Symptom.TWICE: "Remove one of the two.",
    Symptom.DROPPED_IN_VARIANT: "Print it in every mode, or fail the render where it cannot apply.",
    Symptom.PATCH_MATCHES_NOTHING: "Correct or remove the patch. Only a post-renderer reaches a chart's pods.",
}


@rule(
    "ignored-value",
    Severity.WARNING,
    remedy="Print the value with toYaml at the pod spec's indent, correct its path, or remove it.",
    headline=Headline(20, "placement value", "will not work as expected"),
    needs=Experiment.VALUES,
    by_subject=True,
)
def ignored_value(facts: Facts) -> Iterator[Fault]:
    dead: set[tuple[str, ...]] = set()
    for fault in facts.evidence.value_faults:
        is_minor = fault.symptom in (Symptom.MISSES_WORKLOAD, Symptom.BORROWED)
        # Each workload that a value misses, and each file that sets one in vain, is a finding of its own.
        scope = fault.workload.key if is_minor and fault.workload else fault.set_in
        mend, action = _mend(fault)
        yield Fault(
            fault.workload,
            f"{_path(fault)} {scope}".strip(),
            _message(fault, facts.source),
            fault.location,
            severity=Severity.NOTE if is_minor else None,
            cause=fault.library and f"{fault.library}: {_path(fault)}",
            mend=mend,
            action=action,
            advice=_ADVICE.get(fault.symptom, ""),
            silent=fault.silent or (fault.symptom is Symptom.DEAD_SECTION and fault.names in dead),
        )
        if fault.symptom is Symptom.DEAD_SECTION:
            dead.add(fault.names)


def _path(fault: ValueFault) -> str:
    return dotted(fault.path).replace(FILLER, "NAME")


def _mend(fault: ValueFault) -> tuple[Mend | None, str]:
    if fault.symptom is Symptom.MISSPELT:
        return Rename(str(fault.path[-1]), fault.field), "Correct the name."
    if fault.removable:
        return RemoveValues(fault.removable), "Remove the placement values that no pod takes."
    if fault.symptom is Symptom.TWICE:
        return RemoveTwin(fault.field), "Print the field once."
    if fault.lacks_root:
        return ReadFromRoot(fault.path), "Read it as `$.Values`."
    if fault.symptom is Symptom.LACKS_SECTION:
        return Declare(fault.path, fault.field), "Give the value an empty default."
    if fault.symptom in (Symptom.NEEDS_OTHER_VALUE, Symptom.NEEDS_OTHER_OFF):
        return Unguard(fault.path, fault.field, fault.names[0]), "Print the value whenever it is set."
    if fault.symptom in (Symptom.MISSES_WORKLOAD, Symptom.BORROWED) and fault.workload:
        return PrintValue(fault.path, fault.field, fault.workload.template), "Print the value in the pod spec."
    if fault.symptom is Symptom.UNREAD and fault.field and not fault.set_in:
        return PrintValue(fault.path, fault.field), "Print the value in the pod spec."
    return (
        (Reindent(fault.field), "Print it as YAML, under its key in the pod spec.")
        if fault.symptom in _LAYOUT
        else (None, "")
    )


def _message(fault: ValueFault, source: str) -> str:
    names, path = list(map(code, fault.names)), _path(fault)
    symptom = _SYMPTOMS[fault.symptom].format(
        *names,
        names=listed(names, 3),
        field=code(fault.field),
        source=code(source),
        workload=code(fault.workload),
        hint=f"; the templates read {listed(names, 3)}" if names else "",
        problem="".join(fault.names),
        shape="list" if fault.field in ("tolerations", "topologySpreadConstraints") else "map",
    )
    return f"The value {code(path)} {symptom}{''.join(f', with {code(each)}' for each in fault.seen_with)}."
