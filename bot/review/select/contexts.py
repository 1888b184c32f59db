"""Decide which listed cluster each kubectl context of the command line stands for."""

from bot.config import NAME, ClusterConfig
from bot.review.select.revisions import Revisions
from bot.support.errors import UserError
from bot.support.words import did_you_mean


def with_named_contexts(revisions: Revisions) -> Revisions:
    """A context that names no cluster is the home cluster's. Where no cluster is listed, it becomes the only one."""
    options, config = revisions.options, revisions.head_config
    if not options.live or options.restrict_hosts:
        return revisions
    live = dict(options.live)
    if unnamed := live.pop("", None):
        if not config.clusters:
            only = (ClusterConfig(unnamed.context or "current"),)
            config = config._replace(clusters=only)
            revisions = revisions._replace(
                head_config=config, base_config=revisions.base_config._replace(clusters=only)
            )
        if config.home is None:
            raise UserError(
                f"{NAME} lists several clusters and none is home; write --context CLUSTER={unnamed.context}"
            )
        live[config.home] = unnamed
    known = [name for each in config.clusters for name in (each.name, each.inventory) if name]
    for name in live.keys() - known:
        hint = did_you_mean(name, known) if known else "leave the name out, or list the cluster"
        raise UserError(f'--context: {NAME} lists no cluster "{name}"; {hint}')
    return revisions._replace(options=options._replace(live=live))
