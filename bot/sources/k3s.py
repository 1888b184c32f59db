"""The HelmChart and HelmChartConfig objects of k3s and RKE2."""

from collections.abc import Iterator

from bot.downloads.references import chart_in, oci_chart
from bot.model.rendering import Layer, merged
from bot.render.helm.template import Target
from bot.render.layers import set_layer
from bot.render.manifests.lines import Lines
from bot.render.manifests.objects import Manifest
from bot.render.release.renderer import ChartLocation, Missing, ReleaseSpec
from bot.sources.gitops.deployed import Deployed, GraphPosition
from bot.sources.gitops.release import Release, ResolvedRelease
from bot.support.shapes import as_map, as_maps, as_text

_VALUES = "values valuesContent valuesSecrets failurePolicy serverSide forceConflicts "
_KNOWN_FIELDS = {
    "spec": _VALUES
    + """chart chartContent repo version plainHTTP set targetNamespace createNamespace repoCA repoCAConfigMap
        helmVersion bootstrap takeOwnership jobImage backOffLimit timeout authSecret authPassCredentials
        insecureSkipTLSVerify dockerRegistrySecret podSecurityContext securityContext driver"""
}


def make(position: GraphPosition, manifest: Manifest) -> Iterator[Deployed]:
    """A HelmChartConfig is a source of its own only where its chart is one that comes with the distribution."""
    charts = (each for each in position.graph.repository.written("HelmChart") if each.group == manifest.group)
    if manifest.kind == "HelmChart" or all(each.name != manifest.name for each in charts):
        yield HelmChart(position, manifest.label, manifest, None)


class HelmChart(Release):
    known_fields = _KNOWN_FIELDS

    def _read(self) -> ResolvedRelease:
        manifest, spec = self.manifest, self.manifest.spec
        is_chart = manifest.kind == "HelmChart"
        config = self.graph.find(self, "HelmChartConfig", manifest.namespace, manifest.name) if is_chart else None
        layers, unknown = list[Layer](), list[str]()
        for each in filter(None, (manifest, config)):
            layers += self._inline(each, ("spec", "valuesContent")) + self._inline(each, ("spec", "values"))
            unknown += [f"Secret/{as_text(one.get('name'))}" for one in as_maps(each.spec.get("valuesSecrets"))]
        for name, value in as_map(spec, "set").items():
            line = Lines(self.context.tree, manifest).locate(("spec", "set", name))
            # The controller passes all but numbers, booleans and null with `--set-string`.
            is_text = isinstance(value, str) and value.lower() not in ("true", "false", "null")
            layers.append(set_layer(merged(layers), name, as_text(value), is_text, line))
        target = Target(manifest.name, as_text(spec.get("targetNamespace")) or manifest.namespace or "default")
        release = ReleaseSpec(self._chart(), target, tuple(layers), unknown=tuple(unknown))
        return ResolvedRelease(release, (manifest, ("spec", "version")), config.inputs if config else ())

    def _chart(self) -> ChartLocation:
        spec = self.manifest.spec
        name, repository, version = (as_text(spec.get(key)) for key in ("chart", "repo", "version"))
        if self.manifest.kind != "HelmChart":
            return Missing(self.manifest.name, "it comes with k3s or RKE2")
        if name.startswith("oci://") and not spec.get("chartContent"):
            return oci_chart(name, version, plain_http=spec.get("plainHTTP") is True)
        if repository and not spec.get("chartContent"):
            return chart_in(repository, name, version)
        return Missing(self.manifest.name, "it is given as an archive, or without the address of its repository")
