"""The variants of a chart folder: those that the config lists, or those that its files suggest."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from bot.config import ChartConfig, VariantConfig
from bot.git.tree import join
from bot.model.rendering import Variant
from bot.render.context import Context

DEFAULTS = "defaults"
_TEST_VALUES = re.compile(r"ci/[^/]*-values\.ya?ml")
_BOUND_VALUES = re.compile(r"values-([^/]+)\.ya?ml")
_VALUES_FOLDER = re.compile(r"values/.*\.ya?ml")


def variants_of(context: Context, directory: str) -> list[Variant]:
    entry = context.config.chart(directory)
    earlier = context.earlier.chart(directory) if context.earlier else None
    under = tuple(join(directory, name) for name in (entry or earlier or ChartConfig(directory)).base_values)
    found: dict[str, Variant] = {}
    for variant in _variants(context, directory, entry) if entry else ():
        taken = sum(name.partition(" #")[0] == variant.name for name in found)
        name = f"{variant.name} #{taken + 1}" if taken else variant.name
        found[name] = variant._replace(name=name)
    variants = _on_top_of(under, found.values())
    if earlier and earlier != entry:
        beneath = tuple(
            join(directory, name) for name in earlier.base_values if context.tree.exists(join(directory, name))
        )
        for old in _variants(context, directory, earlier):
            new = found.get(old.name)
            # Values that head lays over or under a variant could hide what it adds.
            is_covered = (new and new.inline.keys() > old.inline.keys()) or set(under) > set(beneath)
            if all(map(context.tree.exists, old.files)) and (is_covered or not new):
                name = f"{old.name}, as base lists it" if is_covered else old.name
                variants += _on_top_of(beneath if is_covered else under, [old._replace(name=name, expected=False)])
    if stays_home(context, directory):
        return [each if each.bound else each._replace(bound=True, cluster=context.config.home) for each in variants]
    return variants


def site_variant(context: Context, directory: str, file: str) -> Variant:
    """The variant of a values file outside the chart. Like one of `values/`, it is for one site."""
    entry = context.config.chart(directory) or ChartConfig(directory)
    named = found[1] if (found := _BOUND_VALUES.fullmatch(file.rpartition("/")[2])) else _cluster_in(context, file)
    cluster = named or (context.config.home if stays_home(context, directory) else None)
    return Variant(file, (*(join(directory, each) for each in entry.base_values), file), bound=True, cluster=cluster)


def _on_top_of(under: tuple[str, ...], variants: Iterable[Variant]) -> list[Variant]:
    return [
        variant._replace(files=(*under, *variant.files))
        for variant in variants
        if variant.expected or len(variant.files) != 1 or variant.files[0] not in under
    ]


def named_files(context: Context, directory: str) -> Iterator[str]:
    """The values files that the config names, which may lie outside the chart."""
    for config in (context.config, context.earlier):
        if config and config.charts and (entry := config.chart(directory)):
            names = (
                *entry.base_values,
                *(name for variant in _listed(context, directory, entry) for name in variant.files),
            )
            yield from (join(directory, name) for name in names)


def stays_home(context: Context, directory: str) -> bool:
    """Whether the base branch says `portable: false` of this chart, or did so before it moved."""
    policy = context.policy or context.config
    ruled, own = policy.chart(directory), context.config.chart(directory)
    if ruled and not ruled.portable:
        return True
    gone = (each for each in policy.charts or () if not context.tree.glob(join(each.path, "Chart.yaml")))
    return own is not None and not own.portable and any(not each.portable for each in gone)


def _variants(context: Context, directory: str, entry: ChartConfig) -> Iterator[Variant]:
    for each in _listed(context, directory, entry) if entry.values else _discovered(context, directory):
        name, last = " + ".join(each.files) or DEFAULTS, each.files[-1] if each.files else ""
        # A file that is named after its cluster needs no second mention of it.
        named = found[1] if (found := _BOUND_VALUES.fullmatch(last)) else None
        is_one_of_many = bool(each.each or (_VALUES_FOLDER.fullmatch(last) and not entry.values))
        if is_one_of_many and not named:
            named = _cluster_in(context, last) or (context.config.home if stays_home(context, directory) else None)
        cluster = each.cluster or named
        yield Variant(
            name=f"{name} for {cluster}" if cluster != named else name,
            files=tuple(join(directory, file) for file in each.files),
            inline=dict(each.inline),
            bound=cluster is not None or is_one_of_many,
            cluster=cluster,
            expected=entry.values is not None,
        )


def _listed(context: Context, directory: str, entry: ChartConfig) -> Iterator[VariantConfig]:
    """The variants that the config lists, with one for each file that an `each` matches."""
    for variant in entry.values or ():
        if not variant.each:
            yield variant
            continue
        # A glob that matches nothing stays, and fails as a missing file would.
        for path in context.tree.glob(join(directory, variant.each)) or [join(directory, variant.each)]:
            yield variant._replace(files=(*variant.files, posixpath.relpath(f"/{path}", f"/{directory}")))


def _cluster_in(context: Context, path: str) -> str | None:
    """The listed cluster that a values file, or else its nearest folder, is named after."""
    steps = posixpath.splitext(path)[0].split("/")
    names = {each.name for each in context.config.clusters}
    words = (word for step in reversed(steps) for word in (step, re.sub(r"^values[-_.]|[-_.]values$", "", step)))
    return next((word for word in words if word in names), None)


def _discovered(context: Context, directory: str) -> Iterator[VariantConfig]:
    yield VariantConfig()
    for name in sorted(context.tree.under(directory)):
        if _TEST_VALUES.fullmatch(name) or _BOUND_VALUES.fullmatch(name) or _VALUES_FOLDER.fullmatch(name):
            yield VariantConfig((name,))
