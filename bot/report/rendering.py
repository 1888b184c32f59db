"""Jinja2 over `templates/`. Every interpolated value is escaped as prose, unless a filter has marked it."""

import re
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from bot.report import diffs, escaping, rules, text
from bot.report.caveats import caveat, table_caveat
from bot.support.shipped import shipped
from bot.support.words import counted


def render(template_name: str, **context: object) -> str:
    markdown = _environment().get_template(template_name).render(context)
    return escaping.in_tables(_tidy(markdown))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(shipped("templates")),
        autoescape=True,  # so that a macro's output counts as marked
        finalize=lambda value: value if isinstance(value, Markup) else escaping.prose(value),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(link=escaping.link, docs_url=rules.docs_url)
    environment.filters.update(
        code=escaping.code,
        fence=escaping.fence,
        listed=lambda names, most=3: Markup(text.listed(names, most, escaping.code)),
        caveat=caveat,
        table_caveat=table_caveat,
        counted=counted,
        clipped=text.clipped,
        changed_lines=diffs.changed_lines,
        field_diff=diffs.field_diff,
        yaml=diffs.yaml_lines,
    )
    return environment


def _tidy(markdown: str) -> str:
    """The Markdown without runs of blank lines, but for those in a code block."""
    blocks_or_blanks = r"(?ms)(^(`{3,})\w*\n.*?^\2$)|\n{3,}"
    return re.sub(blocks_or_blanks, lambda found: found[1] or "\n\n", markdown).strip() + "\n"
