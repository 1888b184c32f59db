"""Guess which files of Terraform code describe one cluster."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from bot.clusters.inventory import File
from bot.clusters.terraform.code import pools_in
from bot.support.errors import FileError

_ENVIRONMENT = re.compile(
    r"(?i)(?:(?<![^/])(?:environments|envs?|clusters|live)/([-\w]+)/"
    r"|(?<![^/])((?:(?:pre|non)?-?prod(?:uction)?|stag(?:e|ing)|dev(?:elopment)?|qa|uat|sandbox)(?:[-_][-\w]+)?)/)"
)
_CLOUDS = {"fargate": "eks", "autoscaler": "", "karpenter": ""}


class ClusterCode(NamedTuple):
    name: str
    files: list[File]
    is_shared: bool  # no file is of one environment, so each of them may be made from these


def clusters_in(files: Iterable[File]) -> Iterator[ClusterCode]:
    """A cluster for each cloud and environment. It gets the files of no environment too: a pool too many harms less."""
    found: list[tuple[File, str, str]] = []
    for file in files:
        with suppress(FileError):
            platforms = [each.platform or "" for each in pools_in(file)]
            named = (_CLOUDS.get(each, each.partition("-")[0]) for each in platforms)
            stated = _ENVIRONMENT.search(re.split(r"(?:^|/)modules?/", file.path)[0] + "/")
            found += [(file, max(named, default=""), stated[stated.lastindex or 0] if stated else "")] * bool(platforms)
    clouds = sorted({cloud for _, cloud, _ in found if cloud})
    for cloud in clouds:
        environments = sorted({name for _, own, name in found if own == cloud and name})
        for name in environments or [""]:
            own_files = [file for file, own, at in found if own in (cloud, "") and (at in (name, "") or not name)]
            yield ClusterCode(
                "-".join(filter(None, (name, cloud if len(clouds) > 1 or not name else ""))), own_files, not name
            )
