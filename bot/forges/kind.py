"""What each forge's folder provides to the rest of the bot."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, NamedTuple, Protocol

from aiohttp import ClientSession

from bot.forges.base import Forge, ForgeClient
from bot.forges.jobs import Job
from bot.support.health import Diagnosis


class Credentials(NamedTuple):
    """The bot's access to one forge."""

    url: str
    secret: str  # the token or private key
    account: str = ""  # whose secret it is, where the secret does not say

    def __repr__(self) -> str:
        return f"Credentials({self.url})"


class CiJob(NamedTuple):
    """The CI job that the bot runs in. It is for a pull request, a pushed commit or neither."""

    forge: Forge
    advice: str  # follows the message of a refused call
    event: str
    pull: int | None = None
    before: str = ""  # empty for a new branch
    after: str = ""


class Signer(NamedTuple):
    owner: int = 0  # an organisation, which the forge has yet to confirm as the repository's owner


class Webhook(Protocol):
    """Reads a forge's webhook deliveries."""

    delivery_header: str

    def is_sender(self, headers: Mapping[str, str]) -> bool: ...

    def signer(self, headers: Mapping[str, str], body: bytes, secret: str) -> Signer | None:
        """Whose secret signed the delivery, or None if the signature does not count for its repository."""

    def job_for(self, headers: Mapping[str, str], body: bytes) -> Job | None:
        """The job that a verified delivery asks for, if any. Raises MalformedEvent."""


class ForgeKind(NamedTuple):
    variables: tuple[str, ...]  # those that configure it
    read_credentials: Callable[[Mapping[str, str]], Credentials | None]  # from the environment
    client: Callable[[ClientSession, Credentials], ForgeClient]
    webhook: Webhook
    ci_job: Callable[[ClientSession], CiJob | None]  # None outside this forge's CI
    setup_help: str
    add_setup_flags: Callable[[ArgumentParser], None]
    set_up: Callable[[ClientSession, Namespace], Coroutine[Any, Any, None]]
    diagnose: Callable[[ClientSession, Credentials], Coroutine[Any, Any, list[Diagnosis]]]  # for `doctor`
