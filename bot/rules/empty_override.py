"""An override is meant to replace a default selector or affinity, and Helm's merge keeps the default."""

from collections.abc import Iterator

from bot.model.facts import Experiment, Facts, KeptDefault
from bot.model.patches import SetNull
from bot.model.review import Headline, Severity
from bot.placement.pod.constraints import Requirement
from bot.placement.pod.labels import OS, is_unwanted
from bot.rules.base import Fault, rule
from bot.support.words import code, listed

_PARENT_NULL = (
    " Helm 3 applies a `null` in a parent's values.yaml to its subchart. Helm 4 ignores it, unless the user's own "
    "values have an entry for that subchart."
)


@rule(
    "empty-override",
    Severity.WARNING,
    remedy="Set the default's keys, or the whole map, to null.",
    by_subject=True,
    headline=Headline(25, "override", "will not clear the default"),
    needs=Experiment.OVERRIDES,
)
def empty_override(facts: Facts) -> Iterator[Fault]:
    for default in facts.evidence.kept_defaults:
        kept = [each for each in default.kept if not _may_be_meant(facts, default, each)]
        # A parent's `{}` may only show the key, and a preference that stays does no harm.
        terms = [each for each in default.terms if each.hard or not default.in_parent]
        has = [f"still requires {listed(map(code, kept))}"] if kept else []
        has += [
            f"still has its default pod affinity or anti-affinity on {code(each.topology_key)}" for each in terms[:1]
        ]
        if has:
            file = default.location.path.rpartition("/")[2] if default.location else ""
            message = f"{code(default.workload)} {', and '.join(has)}. {_cause(default)}"
            yield Fault(
                default.workload,
                f"{default.path} {file}".strip(),
                message + (_PARENT_NULL if default.in_parent else ""),
                default.location,
                severity=None if kept or any(each.hard for each in terms) else Severity.NOTE,
                mend=_mend(default, kept),
                action="Use `null`.",
            )


def _may_be_meant(facts: Facts, default: KeptDefault, kept: Requirement) -> bool:
    """Adding to a portable default is what a merge is for, and a parent's `{}` over `os: linux` only shows the key."""
    if default.how == "merged":
        return not is_unwanted(kept, facts.portable_labels)
    return default.in_parent and default.how == "empty" and kept.key == OS


def _mend(default: KeptDefault, kept: list[Requirement]) -> SetNull | None:
    keys = tuple(each.key for each in kept) if default.how == "merged" else ()
    return SetNull(keys) if default.how in ("empty", "merged") else None


def _cause(default: KeptDefault) -> str:
    path = code(default.path)
    return {
        "empty": f"Helm merges maps, so `{{}}` in {path} clears nothing; `null` does.",
        "merged": f"Helm merges maps, so the keys in {path} are added to the default; set the old key to `null`.",
        "null": f"The `null` in {path} does not clear the subchart's default.",
        "swallowed": f'Kustomize takes the `null` in {path} as "delete this key", so Helm never sees it. '
        "Put the `null` in the release itself, or in values that it takes from a ConfigMap.",
    }[default.how]
