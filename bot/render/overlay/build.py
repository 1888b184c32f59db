"""Builds a Kustomize folder into objects, each with the files that bear on it."""

from collections.abc import Iterator
from dataclasses import replace

from bot.downloads.references import remote_base
from bot.git.tree import join
from bot.model.facts import RenderFailure
from bot.model.review import Skip
from bot.render import kustomize
from bot.render.context import Context
from bot.render.manifests.files import failure_of, kustomization_in, read_yaml
from bot.render.manifests.objects import Manifest, manifests_in
from bot.render.manifests.output import Output
from bot.render.overlay.charts import inflate
from bot.render.overlay.layout import Layout
from bot.render.overlay.plan import SUPPLIED, ExternalResource
from bot.support import limits
from bot.support.errors import DownloadFailed, FileError
from bot.support.words import code


def build(context: Context, layout: Layout, source: str) -> Output:
    """The folder's objects. A remote base or chart that is out of reach is left out and named."""
    tree, gaps, tried = context.tree, Output(), set()
    try:
        for _ in range(limits.NESTED_SOURCES):  # a remote base may name another
            supplied: dict[str, bytes] = {}
            for each in layout.external:
                if each.place not in tried:
                    tried.add(each.place)
                    files, gap = _supply(context, each, source)
                    supplied, gaps = supplied | files, gaps + gap
            if not supplied:
                break
            context = context.patched(supplied)
            layout = Layout(context, layout.top.folder, layout.edits)
        for plan in layout.plans.values():
            # A generator of this kind makes Secrets, which place nothing.
            notes = (
                Skip(source, f"the plugin {code(name)} was not run", "sops" not in name.lower())
                for name in plan.plugins
            )
            gaps += Output(skipped=tuple(notes))
        if layout.error:
            raise layout.error
        return gaps + Output(tuple(_objects(context, layout)))
    except FileError as error:
        return Output(failure=failure_of(tree, error))
    except kustomize.BuildError as error:
        if gaps.partial:
            return gaps  # a patch may well be for an object that is missing
        where = layout.top.line_of("") if layout.top.file else None
        return Output(failure=RenderFailure(f"Kustomize cannot build it: {error}", where))


def _supply(context: Context, external: ExternalResource, source: str) -> tuple[dict[str, bytes], Output]:

    if not isinstance(external.entry, str):
        text, gap = inflate(context, external.plan, external.entry, source)
        return ({external.place: text.encode()} if text else {}), gap
    try:
        if not (base := remote_base(external.entry)):
            return {external.place: context.downloads.file(external.entry)}, Output()
        files = {join(external.place, path): data for path, data in context.downloads.folder(base).items()}
        tree, wanted = context.tree.patched(files), join(external.place, base.path)
        if not (tree.exists(wanted) or kustomization_in(tree, wanted)):
            raise DownloadFailed("that folder has no kustomization.yaml")
        return files, Output()
    except DownloadFailed as error:
        name = external.entry if "@" not in external.entry else external.entry.rpartition("@")[2]
        return {}, Output(skipped=(Skip(source, f"the base {code(name)} was not built: {error}"),), partial=True)


def _objects(context: Context, layout: Layout) -> Iterator[Manifest]:
    tree, plans = context.tree, layout.plans.values()
    copied = {path: real for plan in plans for path, real in plan.copied.items()}
    files = dict(zip(copied, tree.read_many(list(copied.values())), strict=True))
    files |= {path: data for plan in plans for path, data in plan.written.items()}
    try:
        output = kustomize.build(context, files, {plan.folder: plan.data for plan in plans}, layout.top.folder)
    except kustomize.BuildError:
        for file in layout.files:  # our own reader names the line
            if file.endswith((".yaml", ".yml")) and not any(file in each.values() for _, each, _ in layout.generated):
                read_yaml(tree.read(file), file)
        raise
    origins = copied | {join(plan.folder, "kustomization.yaml"): plan.file for plan in plans}
    for document, origin in output:
        file = origins.get(origin, "")
        inputs = (file, *layout.inputs[file]) if file in layout.inputs else tuple(layout.files)
        inputs = tuple(each for each in inputs if not each.startswith(SUPPLIED))
        for manifest in manifests_in(document, file if file in inputs else "", inputs):
            yield _with_data_files(manifest, layout) if manifest.kind in ("ConfigMap", "Secret") else manifest


def _with_data_files(manifest: Manifest, layout: Layout) -> Manifest:
    data_files = {
        key: file
        for name, files, _ in layout.generated
        if files and name in manifest.name
        for key, file in files.items()
        if not file.startswith(SUPPLIED)
    }
    return replace(manifest, inputs=(*manifest.inputs, *data_files.values()), data_files=data_files)
