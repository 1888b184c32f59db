"""The bot's own tables, beside those of DBOS, and their migrations."""

from pathlib import Path

import sqlalchemy as sa

from bot.support.errors import UserError

# One entry for each version. Append only, and only add: the replicas of the last release run on during an upgrade.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE placement_pulls (
            repo TEXT NOT NULL, number BIGINT NOT NULL, head TEXT NOT NULL DEFAULT '',
            base_branch TEXT NOT NULL DEFAULT '', inputs TEXT NOT NULL DEFAULT '', pending TEXT NOT NULL DEFAULT '',
            allowed_by TEXT NOT NULL DEFAULT '', seen BIGINT NOT NULL, PRIMARY KEY (repo, number))""",
        """CREATE TABLE placement_acks (
            repo TEXT NOT NULL, number BIGINT NOT NULL, finding TEXT NOT NULL, login TEXT NOT NULL, reason TEXT,
            comment BIGINT NOT NULL, severity INTEGER NOT NULL DEFAULT 0, clusters TEXT NOT NULL DEFAULT '[]',
            PRIMARY KEY (repo, number, finding))""",
        """CREATE TABLE placement_commands (
            repo TEXT NOT NULL, comment BIGINT NOT NULL, login TEXT NOT NULL, commands INTEGER NOT NULL,
            received BIGINT NOT NULL, PRIMARY KEY (repo, comment))""",
        "CREATE TABLE placement_replicas (id TEXT PRIMARY KEY, beat DOUBLE PRECISION NOT NULL)",
    ),
    (
        "ALTER TABLE placement_pulls ADD COLUMN base TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE placement_acks ADD COLUMN received BIGINT NOT NULL DEFAULT 0",
        "CREATE TABLE placement_probe (id INTEGER PRIMARY KEY, written DOUBLE PRECISION NOT NULL)",
    ),
    (
        "ALTER TABLE placement_pulls ADD COLUMN tip TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE placement_pulls ADD COLUMN paths TEXT NOT NULL DEFAULT '[]'",
        "ALTER TABLE placement_commands ADD COLUMN answered INTEGER NOT NULL DEFAULT 0",
        # `finding` holds a fingerprint from here on. A row without an `id` still has its id there.
        "ALTER TABLE placement_acks ADD COLUMN id TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE placement_acks ADD COLUMN head TEXT NOT NULL DEFAULT ''",
        """UPDATE placement_acks SET head = coalesce((
            SELECT coalesce(nullif(pulls.head, ''), pulls.pending) FROM placement_pulls AS pulls
            WHERE pulls.repo = placement_acks.repo AND pulls.number = placement_acks.number), '')""",
        """CREATE TABLE placement_failed_pushes (
            repo TEXT NOT NULL, head TEXT NOT NULL, base TEXT NOT NULL, seen BIGINT NOT NULL,
            PRIMARY KEY (repo, head))""",
        "CREATE TABLE placement_grants (name TEXT PRIMARY KEY, repo TEXT NOT NULL)",
        "CREATE TABLE placement_watches (repo TEXT PRIMARY KEY, memory TEXT, seen BIGINT NOT NULL)",
    ),
)
_LOCK = 0x706C6163


def open_database(url: str) -> sa.Engine:
    """An engine on a database that has this release's schema."""
    engine = _connect(url)
    with engine.begin() as connection:
        sqlite = engine.name == "sqlite"
        connection.exec_driver_sql("BEGIN IMMEDIATE" if sqlite else f"SELECT pg_advisory_xact_lock({_LOCK})")
        connection.exec_driver_sql("CREATE TABLE IF NOT EXISTS placement_schema (version INTEGER PRIMARY KEY)")
        applied = _version(connection)
        for version, statements in enumerate(MIGRATIONS[applied:], applied + 1):
            for statement in (*statements, f"INSERT INTO placement_schema VALUES ({version})"):
                connection.exec_driver_sql(statement)
    return engine


def check_database(url: str) -> int:
    """The schema's version, 0 for an empty database. It migrates nothing. Raises UserError with the cause."""
    engine = _connect(url)
    try:
        with engine.connect() as connection:
            return _version(connection) if sa.inspect(connection).has_table("placement_schema") else 0
    finally:
        engine.dispose()


def _connect(url: str) -> sa.Engine:
    try:
        address = sa.make_url(url)
        sqlite = address.drivername == "sqlite"
        if sqlite:
            Path(address.database or "").parent.mkdir(parents=True, exist_ok=True)
        timeout = {"timeout": 30} if sqlite else {"connect_timeout": 10}
        engine = sa.create_engine(address, connect_args=timeout, pool_size=3, pool_pre_ping=not sqlite)
        with engine.connect() as connection:
            if sqlite:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
    except sa.exc.DBAPIError as error:
        cause = str(error.orig).splitlines()[0]
        raise UserError(f"cannot open the database {address.database}: {cause}") from None
    except (sa.exc.ArgumentError, ValueError):
        raise UserError("PLACEMENT_DATABASE_URL cannot be read as postgresql://user:password@host/database") from None
    except OSError as error:
        raise UserError(f"cannot create {error.filename}: {error.strerror}. Set PLACEMENT_DATA_DIR") from None
    return engine


def _version(connection: sa.Connection) -> int:
    version: int = connection.exec_driver_sql("SELECT max(version) FROM placement_schema").scalar() or 0
    if version > len(MIGRATIONS):
        raise UserError(
            f"the database has schema version {version} and this release knows {len(MIGRATIONS)}; upgrade placement-bot"
        )
    return version
