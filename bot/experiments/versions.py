"""Find the labels of a pod selector that change with each release."""

import re
from collections.abc import Iterator

from bot.experiments.runner import VariantRunner
from bot.model.rendering import Templating
from bot.placement.workloads import Workload

_VERSION = re.compile(r"\d+\.\d+")
_KEYS = ("helm.sh/chart", "app.kubernetes.io/version")


def versioned_labels(runner: VariantRunner) -> Iterator[tuple[str, str]]:
    """The key of each workload with that of each such label. One whose name has the version too is replaced whole."""
    for workload in runner.baseline.workloads:
        for label in (workload.pod_selector or ()) if workload.is_controller else ():
            value = "".join(label.values[:1])
            if (
                _VERSION.search(value)
                and "*" not in workload.key
                and _follows_release(runner.templating, workload, label.key, value)
            ):
                yield workload.key, label.key


def _follows_release(templating: Templating | None, workload: Workload, key: str, value: str) -> bool:
    if templating is None:
        return key in _KEYS
    if any(each.name == workload.template and each.file is None for each in templating.templates):
        return False  # a third party's chart, which nobody here can mend
    versions = (each.replace("+", "_") for chart in templating.charts.values() for each in chart.versions)
    is_version = key.endswith("version") or any(each in value for each in versions if _VERSION.search(each))
    literal = re.compile(rf"""{re.escape(key)}: *["']?{re.escape(value)}""")
    return is_version and not any(literal.search(each.text) for each in templating.templates)
