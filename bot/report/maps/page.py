"""The map as one page that needs nothing else."""

import re
from base64 import b64encode
from functools import partial
from hashlib import sha256
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from bot.model.map import Map
from bot.model.review import Location
from bot.report.caveats import caveat
from bot.report.maps import wording
from bot.report.text import printable
from bot.support.shipped import shipped

# A git address over HTTP or SSH. The user and password stay out of the page.
_REMOTE = re.compile(
    r"(?:(?P<scheme>https?|ssh)://)?(?:.*@)?(?P<host>[\w-][\w.-]*)"
    r"(?(scheme)(?P<port>:\d+)?/|:)(?P<path>[\w~][\w./~-]*?)(?:\.git)?/?"
)
_VIEWS = {"github": "blob", "gitlab": "-/blob"}  # Forgejo and Gitea have the default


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
    link = partial(_link, found)
    return page.render(map=found, words=wording, caveat=caveat, link=link, id=id, style=style, script=script) + "\n"


def _link(found: Map, location: Location) -> str:
    """The line's page on the forge. A file that is not there yet is linked as from the top of the checkout."""
    path = f"{quote(location.path)}#L{location.line}"
    remote = _REMOTE.fullmatch(found.remote)
    if not remote or location.path in found.uncommitted:
        return f"./{path}"
    scheme, port = (remote["scheme"], remote["port"] or "") if remote["scheme"] in ("http", "https") else ("https", "")
    view = next((view for name, view in _VIEWS.items() if name in remote["host"]), "src/commit")
    return f"{scheme}://{remote['host']}{port}/{quote(remote['path'])}/{view}/{found.head}/{path}"


def _prose(text: str) -> Markup:
    """The text with its `code` marked up."""
    parts = printable(text).split("`")
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))


def _digest(text: str) -> Markup:
    """What a content security policy calls this inline script or style."""
    return Markup(f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'")
