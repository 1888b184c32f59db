"""The operator's settings, from the environment."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bot.forges.kind import Credentials
from bot.forges.registry import FORGES
from bot.model.options import offline_in
from bot.support.dirs import data_dir
from bot.support.environment import count, variable
from bot.support.errors import UserError

_LEVELS = ("debug", "info", "warning", "error")


@dataclass(frozen=True)
class Settings:
    webhook_secret: str = field(repr=False)
    forges: dict[str, Credentials]  # by name, for each forge that is configured
    data_dir: Path
    database_url: str = field(repr=False)  # for SQLAlchemy
    inventories: Path | None
    workers: int
    catch_up_seconds: int
    takeover_seconds: int
    watch_seconds: int
    log_level: str
    offline: bool

    @property
    def has_replicas(self) -> bool:
        return not self.database_url.startswith("sqlite")

    @property
    def secrets(self) -> list[str]:
        """The texts that the log must mask."""
        return [self.webhook_secret, *(each.secret for each in self.forges.values())]


def read_settings(environment: Mapping[str, str] = os.environ) -> Settings:
    secret = variable("PLACEMENT_WEBHOOK_SECRET", environment)
    if not secret:
        raise UserError("PLACEMENT_WEBHOOK_SECRET is not set. Choose a long random text, and give the forge the same")
    forges = {name: found for name, kind in FORGES.items() if (found := kind.read_credentials(environment))}
    if not forges:
        choices = ", or ".join(" and ".join(kind.variables) for kind in FORGES.values())
        raise UserError(f"no forge is configured. Set {choices}; `placement-bot setup` helps with each")
    level = (environment.get("PLACEMENT_LOG_LEVEL") or "info").lower()
    if level not in _LEVELS:
        raise UserError(f"PLACEMENT_LOG_LEVEL is {level}; choose one of {', '.join(_LEVELS)}")
    inventories = environment.get("PLACEMENT_INVENTORIES")
    return Settings(
        webhook_secret=secret,
        forges=forges,
        data_dir=data_dir(),
        database_url=database_url(environment),
        inventories=Path(inventories).absolute() if inventories else None,
        workers=count("PLACEMENT_WORKERS", 2, environment),
        catch_up_seconds=count("PLACEMENT_CATCH_UP_SECONDS", 900, environment),
        takeover_seconds=count("PLACEMENT_TAKEOVER_SECONDS", 30, environment),
        watch_seconds=count("PLACEMENT_WATCH_SECONDS", 3600, environment),
        log_level=level.upper(),
        offline=offline_in(environment),
    )


def database_url(environment: Mapping[str, str] = os.environ) -> str:
    url = variable("PLACEMENT_DATABASE_URL", environment)
    if not url:
        return f"sqlite:///{data_dir() / 'placement.sqlite'}"
    scheme, _, rest = url.partition("://")
    if scheme not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise UserError("PLACEMENT_DATABASE_URL must look like postgresql://user:password@host/database")
    return f"postgresql+psycopg://{rest}"
