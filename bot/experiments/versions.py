"""Find the labels of a pod selector that change with each release."""

import re
from collections.abc import Iterator

from bot.experiments.runner import VariantRunner
from bot.model.rendering import Templating
from bot.placement.pod.workloads import Workload

_DOTTED = re.compile(r"\d+\.\d+")
_KEYS = ("helm.sh/chart", "app.kubernetes.io/version")


def versioned_labels(runner: VariantRunner) -> Iterator[tuple[str, str]]:
    """The key of each workload with that of each such label. One whose name has the version too is replaced whole."""
    for workload in runner.baseline.workloads:
        for label in (workload.pod_selector or ()) if workload.is_controller and "*" not in workload.key else ():
            value = "".join(label.values[:1])
            if re.search(r"\d", value) and _follows_release(runner.templating, workload, label.key, value):
                yield workload.key, label.key


def _follows_release(templating: Templating | None, workload: Workload, key: str, value: str) -> bool:
    if templating is None:
        return key in _KEYS and bool(_DOTTED.search(value))
    if any(each.name == workload.template and each.file is None for each in templating.templates):
        return False  # a third party's chart, which nobody here can mend
    versions = {each.replace("+", "_") for chart in templating.charts.values() for each in chart.versions}
    is_dotted = any(each in value for each in versions if _DOTTED.search(each))
    if not (value in versions or is_dotted or (key.endswith("version") and _DOTTED.search(value))):
        return False
    texts = [each.text for each in templating.templates]
    # A short version such as `v1` may be in a label by chance.
    is_shown = _DOTTED.search(value) or any(
        re.search(rf"{re.escape(key)}: .*\.Chart\.\w*Version", each) for each in texts
    )
    return bool(is_shown) and not any(
        re.search(rf"""{re.escape(key)}: *["']?{re.escape(value)}""", each) for each in texts
    )
