"""A variant no longer renders, one that the config names fails, or a changed template does not parse."""

import re
from collections.abc import Iterator
from functools import partial

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.nomad.clients import NOMAD
from bot.rules.base import Fault, rule
from bot.support.words import code

_RULE = partial(rule, "render-failed", Severity.ERROR, headline=Headline(100, "source", "not render"), on_failures=True)


@_RULE(remedy="Fix the template or the values, so that it can be installed again.")
@_RULE(remedy="Fix the job file or its variables, so that Nomad accepts it.", schedulers=(NOMAD,))
def render_failed(facts: Facts) -> Iterator[Fault]:
    before = facts.same_variant_before
    rendered = before is not None and not (before.failure or before.filled)
    # Rendering on top of another file is no way out for one that stood alone.
    failure = facts.failure_alone if before and not before.failure_alone else facts.failure
    is_slip = bool(failure and failure.is_syntax and failure.location and failure.location.path in facts.changed)
    if failure and failure.certain and (rendered or facts.variant.expected or is_slip):
        verb = "no longer renders" if rendered else "does not render"
        cause = f"{failure.slip}." if failure.slip else code(failure.message, 600)
        message = f"{code(facts.source)} {verb}{facts.variant.phrase}: {cause}"
        # The same error on another line is the same fault.
        yield Fault(None, re.sub(r"\d+", "", failure.message)[:200], message, failure.location, counts_as_new=rendered)
