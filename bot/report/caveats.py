"""The sentence beside node counts that says what they leave out."""

from collections.abc import Iterable

from bot.model.explanation import ExplainedCluster
from bot.model.map import ClusterMap
from bot.model.review import ClusterFit, Review
from bot.support.words import listed


def caveat(clusters: Iterable[ClusterMap | ExplainedCluster]) -> str:
    """Such as "Capacity and existing volumes are not checked.", or nothing where the inventories tell everything."""
    return _sentence(name for each in clusters for name in each.not_in_inventory)


def table_caveat(fits: Iterable[ClusterFit], review: Review) -> str:
    return _sentence(name for each in fits for name in review.not_in_inventory.get(each.cluster, ()))


def _sentence(names: Iterable[str]) -> str:
    subject = listed(names)
    return subject and f"{subject.capitalize()} {'is' if subject == 'capacity' else 'are'} not checked."
