"""The watch's issue."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from bot.model.watch import Round, WatchedFault
from bot.report.items import gathered
from bot.report.markdown import FileUrl
from bot.report.rendering import render
from bot.report.size_limit import fitted

MARKER = "<!-- placement-watch -->"
TITLE = "Placement: what cannot run on the default branch"


def issue_text(
    seen: Round, faults: Sequence[WatchedFault], unseen: Sequence[WatchedFault], limit: int, file_url: FileUrl
) -> str:
    """`unseen` are the faults of earlier rounds that this one could not check."""
    oldest = {each.fingerprint: each for each in sorted(faults, key=lambda each: -each.since)}
    items = gathered(each for each in seen.review.findings if each.fingerprint in oldest)
    began = [min((oldest[each.fingerprint] for each in item.findings), key=lambda each: each.since) for item in items]
    context = {
        "review": seen.review._replace(fail_on=None),
        "file_url": file_url,
        "clusters": sorted({each.cluster for each in faults if each.cluster}),
        "unread": sorted(seen.unread),
        "time": lambda fault: datetime.fromtimestamp(fault.since, UTC).strftime("%Y-%m-%d %H:%M UTC"),
    }

    def write(kept: Mapping[str, int]) -> str:
        shown = list(zip(items, began, strict=True))[: kept["items"]]
        return render("watch.md.j2", items=shown, dropped=len(items) - len(shown), unseen=unseen, **context)

    return fitted(write, {"items": len(items)}, limit)
