"""A Flux HelmRelease."""

import base64
import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from bot.downloads.references import ChartRef, GitRef, chart_in, oci_chart
from bot.git.tree import join
from bot.model.rendering import FileRole, Layer, ValuePath, merged
from bot.placement.pod.constraints import UNKNOWN
from bot.placement.pod.parsing import FIELDS
from bot.render.helm.template import Target
from bot.render.layers import set_layer
from bot.render.manifests.lines import Lines
from bot.render.manifests.objects import Manifest
from bot.render.release.postrender import kustomization_of
from bot.render.release.renderer import ChartLocation, InChart, Missing, ReleaseSpec, values_file
from bot.sources.flux.origin import origin_of, path_in_source
from bot.sources.gitops.deployed import Deployed, GraphPosition
from bot.sources.gitops.release import Release, ResolvedRelease
from bot.support import values, yamlio
from bot.support.assignments import path_of
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_maps, as_text, as_texts
from bot.support.text import decode
from bot.support.words import code

_ACTION_FIELDS = """disableHooks disableSchemaValidation timeout strategy remediation disableTakeOwnership disableWait
    disableWaitForJobs disableOpenAPIValidation crds serverSideApply """
_KNOWN_FIELDS = {
    "spec": """chart chartRef releaseName targetNamespace values valuesFrom postRenderers postRenderStrategy
        commonMetadata install upgrade test kubeConfig interval timeout suspend storageNamespace dependsOn maxHistory
        serviceAccountName persistentClient driftDetection rollback uninstall waitStrategy healthCheckExprs""",
    "spec.chart.spec": """chart version sourceRef valuesFile valuesFiles ignoreMissingValuesFiles interval
        reconcileStrategy verify""",
    "spec.install": _ACTION_FIELDS + "replace skipCRDs createNamespace",
    # `preserveValues` is left out: it keeps values that only the cluster knows.
    "spec.upgrade": _ACTION_FIELDS + "force cleanupOnFail chartNameChangeStrategy",
}
_REVISIONS = ("commit", "name", "tag", "branch")  # the first one wins


def make(position: GraphPosition, manifest: Manifest) -> Iterator[Deployed]:
    if not manifest.raw or as_map(manifest.spec, "chart", "spec").get("chart") or manifest.spec.get("chartRef"):
        yield HelmRelease(position, manifest.label, manifest, None)


class HelmRelease(Release):
    known_fields = _KNOWN_FIELDS

    def _read(self) -> ResolvedRelease:
        spec, used = self.manifest.spec, list[Manifest]()
        chart, owner, at = self._chart(used)
        files, own_defaults = self._values_files(chart, as_map(spec, "chart", "spec") or owner.spec)
        if isinstance(chart, GitRef):
            owner, at = used[-1], ("spec", "ref", _first(as_map(used[-1].spec, "ref"), _REVISIONS))
        layers, unknown = self._values(used)
        namespace = as_text(spec.get("targetNamespace"))
        name = as_text(spec.get("releaseName")) or "-".join(filter(None, [namespace, self.manifest.name]))
        actions = [as_map(spec, "install"), as_map(spec, "upgrade")]
        post_renderers = [*(as_map(each, "kustomize") for each in as_maps(spec.get("postRenderers"))), spec]
        release = ReleaseSpec(
            chart=chart,
            target=Target(
                _shortened(name),
                namespace or self.manifest.namespace or "default",
                hooks=not all(each.get("disableHooks") for each in actions),
                tests=as_map(spec, "test").get("enable") is True,
            ),
            values=(*files, *layers),
            post_renderers=tuple(filter(None, map(kustomization_of, post_renderers))),
            patches_hooks=spec.get("postRenderStrategy") != "nohooks",
            own_defaults=own_defaults,
            checks_schema=not any(each.get("disableSchemaValidation") for each in actions),
            unknown=tuple(unknown),
        )
        borrowed = [each.file for each in files if isinstance(each, Layer) and each.file]
        borrowed += [file for each in used for file in each.inputs]
        assumed = tuple(text for each in used for text in each.assumed)
        return ResolvedRelease(release, (owner, at), tuple(borrowed), assumed)

    def _find(self, reference: Mapping[str, Any], holder: Manifest, used: list[Manifest]) -> Manifest | None:
        namespace = as_text(reference.get("namespace")) or holder.namespace
        found = self.graph.find(self, as_text(reference.get("kind")), namespace, as_text(reference.get("name")))
        used += [found] if found else []
        return found

    def _chart(self, used: list[Manifest]) -> tuple[ChartLocation, Manifest, ValuePath]:
        """The chart, the object that holds its version, and the path of the version in that object."""
        owner, at = self.manifest, ("spec", "chart", "spec", "version")
        if reference := as_map(owner.spec, "chartRef"):
            if not (found := self._find(reference, owner, used)):
                return _undefined(as_text(reference.get("name")), reference), owner, ("spec", "chartRef", "name")
            if found.kind == "OCIRepository":
                key = _first(as_map(found.spec, "ref"), ("semver", "tag", "digest"))
                return _oci_chart(found.spec), found, ("spec", "ref", key)
            return self._chart_of(found.spec, found, used), found, ("spec", "version")
        spec = as_map(owner.spec, "chart", "spec")
        return self._chart_of(spec, owner, used), owner, at if "version" in spec else (*at[:-1], "chart")

    def _chart_of(self, spec: Mapping[str, Any], owner: Manifest, used: list[Manifest]) -> ChartLocation:
        name, reference = as_text(spec.get("chart")), as_map(spec, "sourceRef")
        path = path_in_source(name)
        folder = None if reference.get("kind") == "HelmRepository" else origin_of(self.position, reference, path).folder
        if folder is not None:
            return Missing(name, "its path comes from a variable whose value is unknown") if UNKNOWN in path else folder
        if not (source := self._find(reference, owner, used)):
            return _undefined(name, reference)
        url = as_text(source.spec.get("url"))
        if source.kind == "HelmRepository":
            return chart_in(url, name, as_text(spec.get("version")), source.spec.get("insecure") is True)
        ref = as_map(source.spec, "ref")
        if source.kind != "GitRepository" or ref.get("semver"):
            return Missing(name, f"{code(source.label)} is of a kind, or has a range, that is not fetched")
        return GitRef(url, path, as_text(ref.get(_first(ref, _REVISIONS))) or "master")

    def _values_files(self, chart: object, spec: Mapping[str, Any]) -> tuple[list[Layer | InChart], bool]:
        """The `valuesFiles`, which replace the chart's values.yaml, and whether that file still comes first."""
        names = [path_in_source(each) for each in as_texts(spec.get("valuesFile")) + as_texts(spec.get("valuesFiles"))]
        folder = chart if isinstance(chart, str) else chart.path if isinstance(chart, GitRef) else ""
        defaults, optional, tree = join(folder, "values.yaml"), spec.get("ignoreMissingValuesFiles"), self.context.tree
        others = names[1:] if names[:1] == [defaults] else names
        files: list[Layer | InChart] = (
            [values_file(tree, each) for each in others if tree.exists(each) or not optional]
            if isinstance(chart, str)
            else [InChart(each.removeprefix(folder).lstrip("/"), bool(optional)) for each in others]
        )
        return files, not names or names[0] == defaults

    def _values(self, used: list[Manifest]) -> tuple[list[Layer], list[str]]:
        """The layers of `valuesFrom` and `values`, and the names of the references that cannot be read.

        Flux merges the references in order and `values` last. Before each `targetPath` it merges `values` too, without
        copying them, so a path into a map or list that no earlier layer has is written into `values` themselves.
        """
        layers, unknown, own = list[Layer](), [], self._inline(self.manifest, ("spec", "values"))
        for reference in as_maps(self.manifest.spec.get("valuesFrom")):
            kind, key = as_text(reference.get("kind")), as_text(reference.get("valuesKey")) or "values.yaml"
            found = self._find(reference, self.manifest, used)
            data = as_map(found.raw, "data").get(key) if found and kind == "ConfigMap" else UNKNOWN
            if data is None and found and not reference.get("optional"):
                where = Lines(self.context.tree, self.manifest).nearest(("spec", "valuesFrom"))
                raise FileError(*where, f"{code(found.label)} has no key {code(key)}")
            if data is not None and (target := as_text(reference.get("targetPath"))):
                line = Lines(self.context.tree, found).locate(("data", key)) if found else None
                quoted = not reference.get("literal") and re.fullmatch(r"""(["'])(.*)\1""", as_text(data))
                path, is_text = path_of(target), bool(quoted or reference.get("literal"))
                is_shared = path[1:] and (values.get(merged(layers), path[:-1]) is None or int in map(type, path))
                layers += own
                layers.append(set_layer(merged(layers), target, quoted[2] if quoted else as_text(data), is_text, line))
                own = [*own, layers[-1]] if is_shared and values.get(merged(own), path[:-1]) is not None else own
            elif data == UNKNOWN:
                unknown.append(f"{kind}/{as_text(reference.get('name'))}")
                layers += [Layer(FileRole.OVERRIDE, unknown_placement(found, key), lambda path: None)] if found else []
            elif found and data is not None:
                layers += self._from_config_map(found, key)
        return layers + own, unknown

    def _from_config_map(self, config_map: Manifest, key: str) -> list[Layer]:
        layers = self._inline(config_map, ("data", key))
        if file := config_map.data_files.get(key):
            # Its lines are those of the file, and its data is what variables made of that.
            try:
                return [values_file(self.context.tree, file)._replace(data=layers[0].data)]
            except FileError:
                pass  # `${…}` inside a flow map is YAML only once it is filled in
        return layers


def _shortened(name: str) -> str:
    """The release's name as Flux gives it to Helm, which takes at most 53 characters."""
    return name if len(name) <= 53 else f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def _oci_chart(spec: Mapping[str, Any]) -> ChartRef:
    """The chart that an OCIRepository names."""
    ref = {key: as_text(value) for key, value in as_map(spec, "ref").items()}
    version = ref.get("semver") or ref.get("tag") or ("" if ref.get("digest") else "latest")
    plain_http = spec.get("insecure") is True
    return oci_chart(as_text(spec.get("url")), version, ref.get("digest", ""), plain_http, ref.get("semverFilter", ""))


def _first(ref: Mapping[str, Any], keys: tuple[str, ...]) -> str:
    return next((key for key in keys if key in ref), keys[0])


def _undefined(name: str, reference: Mapping[str, Any]) -> Missing:
    source = f"{as_text(reference.get('kind'))}/{as_text(reference.get('name'))}"
    return Missing(name, f"the repository does not tell which {code(source)} it comes from")


def unknown_placement(secret: Manifest, key: str) -> dict[str, Any]:
    """The placement fields in a Secret, with every value in them unknown. SOPS leaves a file's keys readable."""
    try:
        encoded = as_text(as_map(secret.raw, "data").get(key))
        source = as_text(as_map(secret.raw, "stringData").get(key)) or decode(base64.b64decode(encoded))
        given = values.merge(*map(as_map, yamlio.load_all(source, key)))
    except (ValueError, FileError):
        return {}
    fields = {
        path: values.mapped(value, lambda _: UNKNOWN)
        for path, value in values.walk(given)
        if path[-1] in FIELDS and value and all(isinstance(step, str) for step in path)
    }
    return values.override({}, fields)
