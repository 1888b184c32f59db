"""The files that a Kustomize folder is built from, and which of them bear on which object. Nothing is run."""

from collections.abc import Iterator, Mapping
from typing import Any

from bot.git import Tree
from bot.render.context import Context
from bot.render.overlay.plan import ExternalResource, Plan
from bot.support import limits
from bot.support.errors import FileError
from bot.support.memo import memoized

Inputs = dict[str, tuple[str, ...]]


class Layout:
    def __init__(self, context: Context, folder: str, edits: Mapping[str, Any] | None = None) -> None:
        self._context, self.edits = context, edits or {}
        self.top = Plan(context.tree, folder, edits) if edits else _plan(self._context, folder)
        self.plans: dict[str, Plan] = {}
        self.error: FileError | None = None
        self._walked: dict[str, tuple[Inputs, tuple[str, ...]]] = {}
        # For each file that objects come from, the files that then modify them. The last one wins.
        self.inputs = self._walk(self.top, ())[0]
        self.resources = [file for plan in self.plans.values() for file in plan.resources]
        self.files = self._files()

    @staticmethod
    @memoized
    def of(context: Context, folder: str) -> "Layout":
        """The folder's own layout. Base and head share it where they have the same paths and kustomizations."""
        first = context.cache.memo.get(("layout", folder, context.tree.shape), lambda: Layout(context, folder))
        return first if first._holds_for(context.tree) else Layout(context, folder)

    def _holds_for(self, tree: Tree) -> bool:
        """Whether a tree of the same shape has the same content in each file that was opened to learn the layout."""
        opened = (tree.resolve(file) or file for plan in self.plans.values() for file in plan.modifiers)
        return all(tree.files.get(file) == self._context.tree.files.get(file) for file in opened)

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

    def _walk(self, plan: Plan, trail: tuple[str, ...]) -> tuple[Inputs, tuple[str, ...]]:
        """The inputs of each resource file of a kustomization, and the files that modify all of its objects."""
        if plan.folder in trail or len(trail) > limits.NESTED_SOURCES * 2:
            self.error = self.error or FileError(plan.file, None, "it includes itself, or its bases nest too deep")
            return {}, ()
        if plan.folder in self._walked:
            return self._walked[plan.folder]
        self.error = self.error or plan.error
        found: Inputs = dict.fromkeys([*plan.resources, *([plan.file] if plan.generated else [])], ())
        modifiers: list[str] = []
        for folder in (*plan.bases, *plan.components):
            inputs, theirs = self._walk(_plan(self._context, folder), (*trail, plan.folder))
            found |= {file: (*found.get(file, ()), *each) for file, each in inputs.items()}
            modifiers += theirs if folder in plan.components else ()
        self.plans[plan.folder] = plan
        if any(plan.data.get(field) for field in ("replacements", "vars", "transformers")):
            modifiers += self._files()  # these copy from one object into another
        own = tuple(dict.fromkeys([*modifiers, *plan.modifiers]))
        self._walked[plan.folder] = {file: tuple(dict.fromkeys(each + own)) for file, each in found.items()}, own
        return self._walked[plan.folder]


@memoized
def _plan(context: Context, folder: str) -> Plan:
    return Plan(context.tree, folder, {})
