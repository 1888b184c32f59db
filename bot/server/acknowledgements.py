"""Findings that a maintainer accepted, for as long as they are no worse than they were then."""

from collections.abc import Mapping
from typing import NamedTuple

from bot.model.review import Acknowledgement, Finding, Review, Status


class Accepted(NamedTuple):
    by: Acknowledgement
    severity: int
    clusters: frozenset[str]


def with_acknowledgements(review: Review, accepted: Mapping[str, Accepted]) -> Review:
    return review._replace(findings=tuple(marked(each, accepted) for each in review.findings))


def marked(finding: Finding, accepted: Mapping[str, Accepted]) -> Finding:
    was = accepted.get(finding.id) if finding.status is Status.NEW else None
    if was and finding.severity <= was.severity and was.clusters.issuperset(finding.clusters):
        return finding._replace(acknowledged=was.by)
    return finding
