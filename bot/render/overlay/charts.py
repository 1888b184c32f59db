"""`helmCharts` in a kustomization. Kustomize is never allowed to run Helm, so they are rendered here."""

from collections.abc import Mapping
from typing import Any

from bot.downloads.references import chart_in, is_remote
from bot.git.tree import join
from bot.model.rendering import FileRole, Layer
from bot.render.context import Context
from bot.render.helm.template import Target
from bot.render.manifests.output import Output
from bot.render.overlay.plan import Plan, values_files
from bot.render.release.renderer import ReleaseRenderer, ReleaseSpec, values_file
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_text, as_texts


def chart_folder(plan: Plan, entry: Mapping[str, Any]) -> str:
    return join(plan.folder, f"{as_text(entry.get('chartHome')) or 'charts'}/{as_text(entry.get('name'))}")


def inflate(context: Context, plan: Plan, entry: Mapping[str, Any], source: str) -> tuple[str, Output]:
    """The chart's manifests, and what is missing from them. Raises FileError if it fails though it is whole."""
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
