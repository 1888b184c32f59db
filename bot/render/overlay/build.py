"""Builds a Kustomize folder into objects, each with the files that bear on it."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bot.downloads.references import chart_in, is_remote, remote_base
from bot.git import Tree
from bot.git.tree import join
from bot.model.rendering import FileRole, Layer, RenderFailure
from bot.model.review import Skip
from bot.placement.pod.constraints import UNKNOWN
from bot.render import kustomize
from bot.render.context import Context
from bot.render.helm.template import Target
from bot.render.manifests.files import (
    content,
    encrypted_skip,
    failure_of,
    is_encrypted,
    kustomization_in,
    read_yaml,
    text_of,
)
from bot.render.manifests.objects import Manifest, manifests_in
from bot.render.manifests.output import Output
from bot.render.manifests.patches import placement_field
from bot.render.overlay.layout import Layout
from bot.render.overlay.lenient import emptied_of, with_optional_patches, with_replicas_of
from bot.render.overlay.plan import SUPPLIED, ExternalResource, Plan, values_files
from bot.render.release.renderer import ReleaseRenderer, ReleaseSpec, values_file
from bot.support import limits
from bot.support.errors import DownloadFailed, FileError, HostDown, VersionNotListed
from bot.support.shapes import as_map, as_text, as_texts
from bot.support.words import code

_STRUCTURE = ("apiVersion", "kind", "resources", "components", "namespace", "namePrefix", "nameSuffix")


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
        else:
            skip = Skip(source, f"its remote bases nest deeper than the limit of {limits.NESTED_SOURCES}")
            gaps += Output(skipped=(skip,), partial=True)
        manifests = (file for plan in layout.plans.values() for file in (*plan.resources, *plan.modifiers))
        for file in dict.fromkeys(file for file in manifests if is_encrypted(content(context.tree, file))):
            gaps += Output(skipped=(encrypted_skip(source, file),), partial=True)
        for plan in layout.plans.values():
            # A generator of this kind makes Secrets, which place nothing.
            notes = (
                Skip(source, f"the plugin {code(name)} was not run", "sops" not in name.lower())
                for name in plan.plugins
            )
            gaps += Output(skipped=tuple(notes))
        if layout.error:
            raise layout.error
        built = _objects(context, layout)
        return gaps + (replace(built, unmatched_patches=()) if gaps.skipped else built)
    except FileError as error:
        failure = failure_of(tree, error)
    except kustomize.BuildError as error:
        if gaps.partial:
            # A patch may well be for an object that is missing. Else only the folders that lack one are given up.
            for emptied in ((), {each.plan.folder for each in layout.external} - {layout.top.folder}):
                with suppress(FileError, kustomize.BuildError):
                    return gaps + Output(_objects(context, layout, emptied=emptied).manifests)
            return gaps + _salvaged(context, layout)
        where = layout.top.line_of("") if layout.top.file else None
        failure = RenderFailure(f"Kustomize cannot build it: {error}", where)
    return gaps + _salvaged(context, layout) + Output(failure=failure)


def _supply(context: Context, external: ExternalResource, source: str) -> tuple[dict[str, bytes], Output]:
    if not isinstance(external.entry, str):
        text, gap = inflate(context, external.plan, external.entry, source)
        return ({external.place: text.encode()} if text else {}), gap
    try:
        if not (base := remote_base(external.entry)):
            return {external.place: context.downloads.file(external.entry)}, Output(is_volatile=True)
        files = {join(external.place, path): data for path, data in context.downloads.folder(base).items()}
        tree, wanted = context.tree.patched(files), join(external.place, base.path)
        if not (tree.exists(wanted) or kustomization_in(tree, wanted)):
            raise DownloadFailed("that folder has no kustomization.yaml")
        return files, Output(is_volatile=not base.is_pinned)
    except DownloadFailed as error:
        name = external.entry if "@" not in external.entry else external.entry.rpartition("@")[2]
        skip = Skip(source, f"the base {code(name)} was not built: {error}", host_down=isinstance(error, HostDown))
        where = external.plan.line_of(external.entry) if external.plan.file else None
        failure = RenderFailure(str(error).replace("`", ""), where) if isinstance(error, VersionNotListed) else None
        return {}, Output(skipped=(skip,), partial=True, failure=failure)


def _salvaged(context: Context, layout: Layout) -> Output:
    """The objects of a folder that does not build, as far as they can be told. What it deployed earlier still runs.

    Resources that are missing or broken are left out. If that does not help, so are the patches and generators,
    unless one of them bears on placement.
    """
    tree, plans = context.tree, layout.plans.values()
    broken = {file for file in layout.resources if not _is_yaml(tree, file)}
    edits = [*(text_of(tree, file) for plan in plans for file in plan.modifiers), json.dumps(layout.edits)]
    is_plain = not any(placement_field(text) or "postBuild" in text for text in edits)
    for fields in [None, _STRUCTURE] if is_plain else [None]:
        with suppress(FileError, kustomize.BuildError):
            return Output(_objects(context, layout, broken, fields).manifests)
    return Output()


def _is_yaml(tree: Tree, file: str) -> bool:
    try:
        read_yaml(tree.read(file), file)
    except FileError:
        return False
    return True


def _objects(
    context: Context,
    layout: Layout,
    without: Collection[str] = (),
    fields: Collection[str] | None = None,
    emptied: Collection[str] | None = None,
) -> Output:
    """Run Kustomize, `without` some files, and with only those `fields` of each kustomization if any are given.

    With `emptied`, those folders yield nothing, and no patch needs its object.
    """
    tree, plans = context.tree, layout.plans.values()
    copied = {path: real for plan in plans for path, real in plan.copied.items()}
    files = dict(zip(copied, tree.read_many(list(copied.values())), strict=True))
    generated = {file for _, each, _ in layout.generated for file in each.values()}
    for path, real in copied.items():
        if real in without or is_encrypted(files[path]):
            files[path] = UNKNOWN.encode() if real in generated else b""
    files |= {path: data for plan in plans for path, data in plan.written.items()}
    kustomizations = {
        plan.folder: {key: value for key, value in plan.data.items() if not fields or key in fields} for plan in plans
    }
    if emptied is not None:
        resources = "\n".join(text_of(tree, file) for file in layout.resources)
        for folder, data in kustomizations.items():
            lenient = with_replicas_of(with_optional_patches(data, folder, files), resources)
            kustomizations[folder] = emptied_of(data) if folder in emptied else lenient
    try:
        built = kustomize.build(context, files, kustomizations, layout.top.folder)
    except kustomize.BuildError:
        for file in layout.files:  # our own reader names the line
            if file.endswith((".yaml", ".yml")) and file not in generated and not is_encrypted(tree.read(file)):
                read_yaml(tree.read(file), file)
        raise
    origins, manifests = copied | {join(plan.folder, "kustomization.yaml"): plan.file for plan in plans}, []
    for document, origin in built.documents:
        file = origins.get(origin, "")
        inputs = (file, *layout.inputs[file]) if file in layout.inputs else tuple(layout.files)
        inputs = tuple(each for each in inputs if not each.startswith(SUPPLIED))
        for each in manifests_in(document, file if file in inputs else "", inputs):
            manifests.append(_with_data_files(each, layout) if each.kind in ("ConfigMap", "Secret") else each)
    return Output(tuple(manifests), unmatched_patches=built.unmatched_patches)


def _with_data_files(manifest: Manifest, layout: Layout) -> Manifest:
    data_files = {
        key: file
        for name, files, _ in layout.generated
        if files and name in manifest.name
        for key, file in files.items()
        if not file.startswith(SUPPLIED)
    }
    return replace(manifest, inputs=(*manifest.inputs, *data_files.values()), data_files=data_files)


def chart_folder(plan: Plan, entry: Mapping[str, Any]) -> str:
    return join(plan.folder, f"{as_text(entry.get('chartHome')) or 'charts'}/{as_text(entry.get('name'))}")


def inflate(context: Context, plan: Plan, entry: Mapping[str, Any], source: str) -> tuple[str, Output]:
    """The manifests of an entry of `helmCharts`, and what is missing from them. Kustomize never runs Helm itself.

    Raises FileError if the chart fails though it is whole.
    """
    name, repository, folder = as_text(entry.get("name")), as_text(entry.get("repo")), chart_folder(plan, entry)
    is_local = not repository or context.tree.exists(join(folder, "Chart.yaml"))
    names = values_files(entry)
    layers = [values_file(context.tree, join(plan.folder, each)) for each in names if not is_remote(each)]
    inline = Layer(FileRole.OVERRIDE, as_map(entry, "valuesInline"), lambda path: None)
    layers.insert(int(bool(entry.get("valuesFile")) and entry.get("valuesMerge") != "merge"), inline)
    release, namespace = (
        as_text(entry.get("releaseName")),
        as_text(entry.get("namespace") or plan.data.get("namespace")),
    )
    release_spec = ReleaseSpec(
        chart=folder if is_local else chart_in(repository, name, as_text(entry.get("version"))),
        target=Target(
            release or "release-name",
            namespace or "default",
            as_text(entry.get("kubeVersion")),
            tuple(as_texts(entry.get("apiVersions"))),
            hooks=not entry.get("skipHooks"),
        ),
        values=tuple(layers),
        unknown=tuple(each.partition("?")[0] for each in names if is_remote(each)),
    )
    rendering = ReleaseRenderer(context, release_spec, source, "HelmChart", release or name).render()
    if rendering.failure and not rendering.skipped:
        raise FileError(*(rendering.failure.location or plan.line_of(name)), rendering.failure.message)
    declared = tuple(each for each in rendering.workloads if each.kind == "HelmChart")
    if failure := rendering.failure:
        failure = failure._replace(location=failure.location or plan.line_of(as_text(entry.get("version")) or name))
    is_partial = rendering.partial or bool(failure)
    return rendering.text, Output((), declared, rendering.skipped, is_partial, failure, (), rendering.is_volatile)
