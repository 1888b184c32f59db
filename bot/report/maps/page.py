"""The map as one page that needs nothing else."""

from base64 import b64encode
from hashlib import sha256

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from bot.model.map import Map
from bot.report.caveats import caveat
from bot.report.maps import wording
from bot.report.text import printable
from bot.support.shipped import shipped


def as_html(found: Map) -> str:
    folder = shipped("templates") / "map"
    environment = Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(prose=_prose, digest=_digest)
    style, script = (Markup((folder / name).read_text(encoding="utf-8")) for name in ("style.css", "filter.js"))
    page = environment.get_template("page.html.j2")
    return page.render(map=found, words=wording, caveat=caveat, style=style, script=script) + "\n"


def _prose(text: str) -> Markup:
    """The text with its `code` marked up."""
    parts = printable(text).split("`")
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))


def _digest(text: str) -> Markup:
    """What a content security policy calls this inline script or style."""
    return Markup(f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'")
