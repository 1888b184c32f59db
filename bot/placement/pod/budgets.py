"""Disruption budgets, and the autoscalers that decide how many pods they count."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from bot.placement.pod import parsing
from bot.placement.pod.constraints import Term
from bot.support.shapes import as_map, as_text

_KEDA_MAXIMUM = 100


class Budget(NamedTuple):
    name: str  # empty for one that an operator makes
    selector: Term | None
    min_available: str = ""  # a number or a percentage, as written
    max_unavailable: str = ""

    def __str__(self) -> str:
        return (
            f"maxUnavailable: {self.max_unavailable}" if self.max_unavailable else f"minAvailable: {self.min_available}"
        )

    def allows_eviction(self, pods: int) -> bool | None:
        """Whether one of that many healthy pods may go. None if its amount is unknown."""
        amount = re.fullmatch(r"([0-9]{1,9})(%?)", self.max_unavailable or self.min_available)
        if not amount:
            return None
        count = -(-int(amount[1]) * pods // 100) if amount[2] else int(amount[1])  # a percentage is rounded up
        return count > 0 if self.max_unavailable else count < pods


class Autoscaler(NamedTuple):
    target: str  # `Kind/name`
    minimum: int | None  # of the pods while there are any. None: unknown
    maximum: int | None


def budget_of(name: str, spec: Mapping[str, Any]) -> Budget:
    amounts = (as_text(spec.get(key)) for key in ("minAvailable", "maxUnavailable"))
    return Budget(name, parsing.label_selector(spec.get("selector")), *amounts)


def autoscaler_of(raw: Mapping[str, Any]) -> Autoscaler:
    """A HorizontalPodAutoscaler, or KEDA's ScaledObject."""
    spec, target = as_map(raw, "spec"), as_map(raw, "spec", "scaleTargetRef")
    minimum = parsing.integer(spec.get("minReplicas") or spec.get("minReplicaCount") or 1, None)
    maximum = parsing.integer(spec.get("maxReplicas") or spec.get("maxReplicaCount", _KEDA_MAXIMUM), None)
    return Autoscaler(f"{as_text(target.get('kind')) or 'Deployment'}/{as_text(target.get('name'))}", minimum, maximum)
