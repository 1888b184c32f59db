"""The flags and the ending that the reviewing commands share."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bot import report
from bot.model.options import LiveCluster, Options, offline_in
from bot.model.review import Outcome, Review, Severity
from bot.report.progress import progress
from bot.support.dirs import data_dir

_LEVELS = {str(level): level for level in Severity}


def add_repository_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--repo", type=Path, default=Path(), metavar="DIR", help="the repository, which may be bare")
    parser.add_argument("--config", type=Path, metavar="FILE", help="use this instead of .placement.yaml")
    parser.add_argument("--offline", action="store_true", help="download no chart (also PLACEMENT_OFFLINE=1)")
    parser.add_argument(
        "--context",
        action="append",
        default=[],
        metavar="[CLUSTER=]CONTEXT",
        help="read a cluster (default: the home one) from this kubectl context instead of its inventory",
    )
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the caches")


def add_review_flags(parser: ArgumentParser) -> None:
    add_repository_flags(parser)
    parser.add_argument("--head", metavar="REV", help="the revision to review (default: the working tree)")
    parser.add_argument("--format", choices=report.FORMATS, default="text", help="default: %(default)s")
    parser.add_argument("--fail-on", choices=[*_LEVELS, "never"], help="the lowest severity that gives exit code 1")


def add_drain_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        metavar="[CLUSTER/]NODE",
        help="as if this node or pool were drained; may be repeated",
    )


@contextmanager
def running(arguments: Namespace) -> Iterator[Options]:
    """The options of a run. Its progress shows until the block ends."""
    with progress(sys.stderr) as show:
        yield _options_of(arguments)._replace(progress=show)


def _options_of(arguments: Namespace) -> Options:
    return Options(
        config_file=arguments.config,
        offline=arguments.offline or offline_in(os.environ),
        cache_dir=None if arguments.no_cache else data_dir() / "cache",
        live={name: LiveCluster(context) for name, _, context in (each.rpartition("=") for each in arguments.context)},
    )


def with_threshold(review: Review, arguments: Namespace) -> Review:
    if arguments.fail_on == "never":
        return review._replace(fail_on=None, fail_unchecked=False)
    return review._replace(fail_on=_LEVELS[arguments.fail_on]) if arguments.fail_on else review


def finish(review: Review, arguments: Namespace) -> int:
    sys.stdout.write(report.formatted(review, arguments.format, sys.stdout))
    return int(review.outcome is Outcome.FAILED)
