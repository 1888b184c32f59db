"""All that a folder is built from, and which files have a say in which object. Nothing is run."""

from collections.abc import Iterator, Mapping
from typing import Any

from bot.render.context import Context
from bot.render.overlay.plan import ExternalResource, Plan
from bot.support import limits
from bot.support.errors import FileError

Feeds = dict[str, tuple[str, ...]]


class Layout:
    def __init__(self, context: Context, folder: str, edits: Mapping[str, Any] | None = None) -> None:
        self._context, self.edits = context, edits or {}
        self.top = Plan(context.tree, folder, edits) if edits else self._plan(folder)
        self.plans: dict[str, Plan] = {}
        self.error: FileError | None = None
        self._walked: dict[str, tuple[Feeds, tuple[str, ...]]] = {}
        # Each file that objects come from → the files that then modify them, the one that wins last.
        self.feeds = self._walk(self.top, ())[0]
        self.resources = [file for plan in self.plans.values() for file in plan.resources]
        self.files = self._files()

    @classmethod
    def of(cls, context: Context, folder: str, edits: Mapping[str, Any] | None = None) -> "Layout":
        key = (cls, folder, repr(edits or None))
        layout: Layout = context.shared.get(key) or context.shared.setdefault(key, cls(context, folder, edits))
        return layout

    @property
    def external(self) -> list[ExternalResource]:
        return [each for plan in self.plans.values() for each in plan.external]

    @property
    def generated(self) -> Iterator[tuple[str, Mapping[str, str], str]]:
        """Each generator's name, its files by key, and its kustomization."""
        for plan in self.plans.values():
            yield from ((name, files, plan.file) for name, files in plan.generated.items())

    def _files(self) -> list[str]:
        resources = (file for plan in self.plans.values() for file in plan.resources)
        data = (file for _, files, _ in self.generated for file in files.values())
        modifiers = (file for plan in self.plans.values() for file in plan.modifiers)
        return list(dict.fromkeys([*resources, *data, *modifiers]))

    def _plan(self, folder: str) -> Plan:
        shared = self._context.shared
        plan: Plan = shared.get((Plan, folder)) or shared.setdefault(
            (Plan, folder), Plan(self._context.tree, folder, {})
        )
        return plan

    def _walk(self, plan: Plan, trail: tuple[str, ...]) -> tuple[Feeds, tuple[str, ...]]:
        """Also its modifiers, which in a component bear on the objects of the folder that uses it."""
        if plan.folder in trail or len(trail) > limits.NESTED_SOURCES * 2:
            self.error = self.error or FileError(plan.file, None, "it includes itself, or its bases nest too deep")
            return {}, ()
        if plan.folder in self._walked:
            return self._walked[plan.folder]
        self.error = self.error or plan.error
        found: Feeds = dict.fromkeys([*plan.resources, *([plan.file] if plan.generated else [])], ())
        modifiers: list[str] = []
        for folder in (*plan.bases, *plan.components):
            feeds, theirs = self._walk(self._plan(folder), (*trail, plan.folder))
            found |= {file: (*found.get(file, ()), *each) for file, each in feeds.items()}
            modifiers += theirs if folder in plan.components else ()
        self.plans[plan.folder] = plan
        if any(plan.data.get(field) for field in ("replacements", "vars", "transformers")):
            modifiers += self._files()  # these copy from one object into another
        own = tuple(dict.fromkeys([*modifiers, *plan.modifiers]))
        self._walked[plan.folder] = {file: tuple(dict.fromkeys(each + own)) for file, each in found.items()}, own
        return self._walked[plan.folder]
