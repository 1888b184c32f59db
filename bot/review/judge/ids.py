"""A finding's id. It has six digits, or twelve where two findings of one review would share the six."""

from collections import Counter
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from bot.config import Config
from bot.model.review import Finding, Status
from bot.review.judge.rules import FaultKey
from bot.support.cache import digest

_SHORT = 6


def fingerprint(identity: str, source: str, key: FaultKey) -> str:
    """A digest that no other finding has. Its first six digits leave out `source`, so that they survive a move."""
    return digest(identity, *key)[:_SHORT] + digest(identity, source, *key)


def both_ids(fingerprint: str) -> tuple[str, str]:
    return fingerprint[:_SHORT], fingerprint[: 2 * _SHORT]


def with_final_ids(findings: Sequence[Finding], policy: Config, is_audit: bool) -> list[Finding]:
    """The findings with their shortest distinct ids, less those whose id the config ignores.

    An ignored id that two findings share was written for the old one, so it does not hide a new one.
    """
    sharing = Counter(each.id[:_SHORT] for each in findings)

    def final(id: str) -> str:
        return id if sharing[id[:_SHORT]] > 1 else id[:_SHORT]

    def is_ignored(finding: Finding) -> bool:
        is_newcomer = finding.status is Status.NEW and not is_audit
        ids = (finding.id, final(finding.id)) if is_newcomer else both_ids(finding.fingerprint)
        return is_ignored_by(policy, finding.rule, finding.source, finding.workload, ids)

    return [
        each._replace(
            id=final(each.id), fix=each.fix and each.fix._replace(settles=tuple(map(final, each.fix.settles)))
        )
        for each in findings
        if not is_ignored(each)
    ]


def is_ignored_by(policy: Config, rule: str, source: str, workload: str | None, ids: Collection[str]) -> bool:
    """Whether an `ignore` entry of the config matches such a finding."""
    return any(
        entry.rule in (None, rule)
        and entry.id in (None, *ids)
        and all(
            pattern in (None, text) or fnmatchcase(text, pattern or "")
            for pattern, text in ((entry.source, source), (entry.workload, workload or ""))
        )
        for entry in policy.ignore
    )
