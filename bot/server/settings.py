"""The operator's settings, from the environment."""

import base64
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
from gidgethub.apps import get_jwt
from jwt import PyJWTError

from bot.forges.base import ForgeClient
from bot.forges.forgejo import Forgejo
from bot.forges.github import API_URL
from bot.forges.github_app import GitHubApp
from bot.model.options import offline_in
from bot.support.dirs import data_dir
from bot.support.errors import UserError

_SECRETS = (
    "PLACEMENT_WEBHOOK_SECRET",
    "PLACEMENT_FORGEJO_TOKEN",
    "PLACEMENT_FORGEJO_ADMIN_TOKEN",
    "PLACEMENT_TOKEN",
    "PLACEMENT_GITHUB_PRIVATE_KEY",
    "PLACEMENT_DATABASE_URL",
)
_LEVELS = ("debug", "info", "warning", "error")


@dataclass(frozen=True)
class ForgejoAccount:
    url: str
    token: str = field(repr=False)


@dataclass(frozen=True)
class GitHubCredentials:
    app_id: str
    private_key: str = field(repr=False)
    api_url: str = API_URL


@dataclass(frozen=True)
class Settings:
    webhook_secret: str = field(repr=False)
    forgejo: ForgejoAccount | None
    github: GitHubCredentials | None
    data_dir: Path
    database_url: str = field(repr=False)  # for SQLAlchemy
    inventories: Path | None
    workers: int
    catch_up_seconds: int
    takeover_seconds: int
    log_level: str
    offline: bool

    @property
    def has_replicas(self) -> bool:
        return not self.database_url.startswith("sqlite")

    @property
    def secrets(self) -> list[str]:
        """What must not reach the log."""
        return [self.webhook_secret, self.forgejo.token if self.forgejo else ""]

    def hosts(self, session: aiohttp.ClientSession) -> dict[str, ForgeClient]:
        hosts: dict[str, ForgeClient] = {}
        if self.forgejo:
            hosts["forgejo"] = Forgejo(session, self.forgejo.url, self.forgejo.token)
        if self.github:
            hosts["github"] = GitHubApp(session, self.github.app_id, self.github.private_key, self.github.api_url)
        return hosts


def read_settings(environment: Mapping[str, str] = os.environ) -> Settings:
    secret = variable("PLACEMENT_WEBHOOK_SECRET", environment)
    if not secret:
        raise UserError("PLACEMENT_WEBHOOK_SECRET is not set. Choose a long random text, and give the forge the same")
    forgejo, github = forgejo_account(environment), github_credentials(environment)
    if not forgejo and not github:
        raise UserError(
            "no forge is configured. Set PLACEMENT_FORGEJO_URL and PLACEMENT_FORGEJO_TOKEN, "
            "or PLACEMENT_GITHUB_APP_ID and PLACEMENT_GITHUB_PRIVATE_KEY; `placement-bot setup` helps with both"
        )
    level = (environment.get("PLACEMENT_LOG_LEVEL") or "info").lower()
    if level not in _LEVELS:
        raise UserError(f"PLACEMENT_LOG_LEVEL is {level}; choose one of {', '.join(_LEVELS)}")
    inventories = environment.get("PLACEMENT_INVENTORIES")
    return Settings(
        webhook_secret=secret,
        forgejo=forgejo,
        github=github,
        data_dir=data_dir(),
        database_url=database_url(environment),
        inventories=Path(inventories).absolute() if inventories else None,
        workers=_count("PLACEMENT_WORKERS", 2, environment),
        catch_up_seconds=_count("PLACEMENT_CATCH_UP_SECONDS", 900, environment),
        takeover_seconds=_count("PLACEMENT_TAKEOVER_SECONDS", 30, environment),
        log_level=level.upper(),
        offline=offline_in(environment),
    )


def variable(name: str, environment: Mapping[str, str] = os.environ) -> str:
    """`NAME`, or the text of the file that `NAME_FILE` names; empty if neither is set."""
    value, path = environment.get(name, "").strip(), environment.get(f"{name}_FILE")
    if not path:
        return value
    if value:
        raise UserError(f"both {name} and {name}_FILE are set; keep one")
    try:
        return Path(path).read_text("utf-8-sig").strip()
    except (OSError, UnicodeDecodeError) as error:
        raise UserError(f"{name}_FILE: cannot read {path}: {getattr(error, 'strerror', 'not UTF-8 text')}") from None


def without_secrets() -> dict[str, str]:
    """The environment for a program that we start."""
    return {name: value for name, value in os.environ.items() if name.removesuffix("_FILE") not in _SECRETS}


def forgejo_account(environment: Mapping[str, str] = os.environ) -> ForgejoAccount | None:
    url, token = _both("PLACEMENT_FORGEJO_URL", "PLACEMENT_FORGEJO_TOKEN", environment)
    return ForgejoAccount(_address("PLACEMENT_FORGEJO_URL", url), token) if url else None


def github_credentials(environment: Mapping[str, str] = os.environ) -> GitHubCredentials | None:
    app_id, key = _both("PLACEMENT_GITHUB_APP_ID", "PLACEMENT_GITHUB_PRIVATE_KEY", environment)
    if not app_id:
        return None
    key = key.replace("\\n", "\n")  # an env file holds it on one line
    try:
        key = key if "-----" in key else base64.b64decode(key).decode()
        get_jwt(app_id=app_id, private_key=key)
    except (PyJWTError, ValueError, TypeError, AttributeError):
        raise UserError(
            "PLACEMENT_GITHUB_PRIVATE_KEY is not an RSA private key in PEM form, or base64 of one. "
            "For a path, use PLACEMENT_GITHUB_PRIVATE_KEY_FILE"
        ) from None
    url = variable("PLACEMENT_GITHUB_API_URL", environment) or API_URL
    return GitHubCredentials(app_id, key, _address("PLACEMENT_GITHUB_API_URL", url))


def database_url(environment: Mapping[str, str] = os.environ) -> str:
    url = variable("PLACEMENT_DATABASE_URL", environment)
    if not url:
        return f"sqlite:///{data_dir() / 'placement.sqlite'}"
    scheme, _, rest = url.partition("://")
    if scheme not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise UserError("PLACEMENT_DATABASE_URL must look like postgresql://user:password@host/database")
    return f"postgresql+psycopg://{rest}"


def _both(first: str, second: str, environment: Mapping[str, str]) -> tuple[str, str]:
    one, other = variable(first, environment), variable(second, environment)
    if bool(one) != bool(other):
        present, missing = (first, second) if one else (second, first)
        raise UserError(f"{present} is set, so {missing} is needed too")
    return one, other


def _address(name: str, url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        valid = False
    if not valid:
        raise UserError(f"{name} must start with https:// or http://, name a host, and hold no user or password")
    return url.rstrip("/")


def _count(name: str, default: int, environment: Mapping[str, str]) -> int:
    text = environment.get(name, "").strip() or str(default)
    if not text.isdecimal() or not int(text):
        raise UserError(f"{name} is {text}; it must be a whole number above 0")
    return int(text)
