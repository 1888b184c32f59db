"""Chart archives that the operator keeps in a folder, named as `helm pull` names them."""

import os
from pathlib import Path

from bot.downloads.references import ChartRef
from bot.downloads.versions import newest
from bot.support.errors import UserError

VARIABLE = "PLACEMENT_CHART_DIR"


def kept_archives() -> list[Path]:
    folder = os.environ.get(VARIABLE)
    try:
        return sorted(each for each in Path(folder).iterdir() if each.suffix == ".tgz") if folder else []
    except OSError as error:
        raise UserError(f"{VARIABLE}: cannot read {folder}: {error.strerror}") from None


def kept_archive(chart: ChartRef, archives: list[Path]) -> bytes | None:
    """The archive with the chart's name and its version, or the newest in its range. A name tells no digest or tag."""
    if chart.tag_filter or (chart.digest and not chart.version):
        return None
    prefix = f"{chart.name}-"
    versions = {each.stem.removeprefix(prefix): each for each in archives if each.stem.startswith(prefix)}
    version = newest(versions, chart.version.replace("_", "+"))  # a registry's tag has `_` in place of `+`
    try:
        return versions[version].read_bytes() if version else None
    except OSError as error:
        raise UserError(f"{VARIABLE}: cannot read {error.filename}: {error.strerror}") from None
