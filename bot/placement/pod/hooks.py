"""Objects that Helm or Argo CD creates before or after the rest of their release."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from bot.support.shapes import as_text


class Hook(NamedTuple):
    events: tuple[str, ...]  # such as `pre-install` or `PreSync`
    weight: int = 0  # within an event, the lowest comes first
    is_argo: bool = False

    @property
    def runs_at_deploy(self) -> bool:
        """False if it runs only when the release is deleted, rolled back or tested, or fails."""
        return any(each.endswith(("-install", "-upgrade", "Sync")) for each in self.events)

    @property
    def runs_beside_release(self) -> bool:
        """Whether the release's ordinary pods exist while it runs."""
        return self._replace(events=tuple(set(self.events) - {"pre-install"})).runs_at_deploy

    def event_before(self, other: "Hook | None", is_upgrade: bool) -> str:
        """The event at which it runs before another object of its release exists, or nothing.

        `other` is None for an ordinary object. With `is_upgrade`, an upgrade adds that object.
        """
        for event in ("pre-install", "PreSync", *["pre-upgrade"] * is_upgrade):
            # Argo CD runs Helm's hooks too, so an object may be marked in either way.
            is_early = other and (event in other.events or (other.is_argo != self.is_argo))
            if event in self.events and not (other and is_early and other.weight <= self.weight):
                return event
        return ""


def hook_of(annotations: Mapping[str, Any]) -> Hook | None:
    for key, order in (
        ("helm.sh/hook", "helm.sh/hook-weight"),
        ("argocd.argoproj.io/hook", "argocd.argoproj.io/sync-wave"),
    ):
        if events := as_text(annotations.get(key)):
            weight = as_text(annotations.get(order)).strip()
            number = int(weight) if re.fullmatch(r"[-+]?[0-9]{1,9}", weight) else 0
            return Hook(tuple(each.strip() for each in events.split(",")), number, key.startswith("argocd"))
    return None
