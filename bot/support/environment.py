"""Settings and secrets in environment variables."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from bot.support.errors import UserError

_SECRET = re.compile(r"PLACEMENT_(\w+_)?(SECRET|TOKEN|PRIVATE_KEY|DATABASE_URL)(_FILE)?")


def variable(name: str, environment: Mapping[str, str] = os.environ) -> str:
    """The value of `NAME`, or the text of the file that `NAME_FILE` names; empty if neither is set."""
    value, path = environment.get(name, "").strip(), environment.get(f"{name}_FILE")
    if not path:
        return value
    if value:
        raise UserError(f"both {name} and {name}_FILE are set; keep one")
    try:
        return Path(path).read_text("utf-8-sig").strip()
    except (OSError, UnicodeDecodeError) as error:
        raise UserError(f"{name}_FILE: cannot read {path}: {getattr(error, 'strerror', 'not UTF-8 text')}") from None


def variable_pair(first: str, second: str, environment: Mapping[str, str]) -> tuple[str, str]:
    """The values of two variables that are set together or not at all."""
    one, other = variable(first, environment), variable(second, environment)
    if bool(one) != bool(other):
        present, missing = (first, second) if one else (second, first)
        raise UserError(f"{present} is set, so {missing} is needed too")
    return one, other


def checked_url(name: str, url: str) -> str:
    """The URL without a final slash. `name` is the variable to blame if it is not valid."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        valid = False
    if not valid:
        raise UserError(f"{name} must start with https:// or http://, name a host, and hold no user or password")
    return url.rstrip("/")


def checked_port(port: int) -> int:
    if not 0 <= port <= 65535:
        raise UserError(f"--port is {port}; it must be between 0 and 65535")
    return port


def without_secrets() -> dict[str, str]:
    """The environment without the bot's credentials, for a program that the bot starts."""
    return {name: value for name, value in os.environ.items() if not _SECRET.fullmatch(name)}


def count(name: str, default: int, environment: Mapping[str, str]) -> int:
    text = environment.get(name, "").strip() or str(default)
    if not text.isdecimal() or not int(text):
        raise UserError(f"{name} is {text}; it must be a whole number above 0")
    return int(text)
