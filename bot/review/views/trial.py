"""`/placement try`: head with other values against head without them."""

from bot.model.review import Review, Values
from bot.review.on_branch import on_branch
from bot.review.run import judge
from bot.review.select.revisions import Revisions
from bot.review.select.scope import select
from bot.review.state.clusters import with_cluster_state


def review_with_values(revisions: Revisions, values: Values) -> Review:
    scope = select(revisions)
    scope = with_cluster_state(scope if scope.pairs else select(revisions, everything=True))
    head = scope.sides.head
    pairs = [pair._replace(before=pair.after, touched=True) for pair in scope.pairs if pair.after]
    review = judge(
        scope._replace(sides=scope.sides._replace(base=head, head=head._replace(values=values)), pairs=pairs)
    )
    return review._replace(base=review.head, findings=tuple(on_branch(each, revisions) for each in review.findings))
