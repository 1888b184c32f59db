"""The JSON format. Its field names are public: add to them, and never rename one."""

import json
from typing import Any

from bot.model.review import Change, ClusterFit, Finding, Fix, Review


def as_json(review: Review) -> str:
    document = {
        "version": 1,
        "base": review.base,
        "head": review.head,
        "outcome": review.outcome,
        "findings": [_finding_data(finding) for finding in review.findings],
        "changes": [_change_data(change) for change in review.changes],
        "skipped": [_fields(skip, "source", "reason", "unchecked") for skip in review.skipped],
        "notices": review.notices,
        "sources": review.sources,
    }
    return json.dumps(document, indent=2) + "\n"


def _finding_data(finding: Finding) -> dict[str, Any]:
    fix = finding.fix
    return {
        "id": finding.id,
        "rule": finding.rule,
        "severity": str(finding.severity),
        "status": finding.status,
        "source": finding.source,
        "workload": finding.workload,
        "subject": finding.subject,
        "clusters": sorted(finding.clusters),
        "message": finding.message,
        "location": finding.location and _fields(finding.location, "path", "line"),
        # Advice stands apart, since only what was rendered counts as a fix.
        "fix": _fix_data(fix) if fix and (fix.values or fix.patch) else None,
        "advice": (fix and fix.advice) or None,
        "fits": _fits(finding.fits),
        "acknowledged": finding.acknowledged and _fields(finding.acknowledged, "user", "reason"),
    }


def _fix_data(fix: Fix) -> dict[str, Any]:
    optional = _fields(fix, "values_files", "caution", "example")
    return _fields(fix, "values", "patch") | {name: value for name, value in optional.items() if value}


def _change_data(change: Change) -> dict[str, Any]:
    return _fields(change, "source", "workload", "field", "before", "after", "effect", "variants") | {
        "fits": _fits(change.fits)
    }


def _fits(fits: tuple[ClusterFit, ...]) -> list[dict[str, Any]]:
    return [_fields(fit, "cluster", "before", "after", "stranded", "why") for fit in fits]


def _fields(value: object, *names: str) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names}
