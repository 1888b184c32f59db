"""The variables of a GitHub Actions job, which Forgejo Actions copied."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from bot.forges.base import Forge
from bot.forges.kind import CiJob
from bot.support.errors import UserError

_TOKENS = ("PLACEMENT_TOKEN", "FORGEJO_TOKEN", "GITEA_TOKEN", "GITHUB_TOKEN")


def actions_job(connect: Callable[[str, str, str], Forge], advice: str = "") -> CiJob:
    """The running job. `connect` takes the API's URL, the job's token and the repository's name."""
    event, path = _variable("GITHUB_EVENT_NAME"), _variable("GITHUB_EVENT_PATH")
    try:
        payload = dict(json.loads(Path(path).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise UserError(f"--post: cannot read the event in {path}: {error}") from None
    token = next(filter(None, (os.environ.get(each, "").strip() for each in _TOKENS)), None)
    if not token:
        raise UserError("--post needs the job's token: add GITHUB_TOKEN: ${{ github.token }} to the step's env")
    job = CiJob(connect(_variable("GITHUB_API_URL"), token, _variable("GITHUB_REPOSITORY")), advice, event)
    if event == "push" and payload.get("after", "").strip("0"):
        before = payload.get("before", "")
        return job._replace(before=before if before.strip("0") else "", after=payload["after"])
    if group := payload.get("merge_group"):
        return job._replace(before=group["base_sha"], after=group["head_sha"])
    if event.startswith("pull_request") and (number := payload.get("pull_request", {}).get("number")):
        return job._replace(pull=number)
    return job


def _variable(name: str) -> str:
    if value := os.environ.get(name):
        return value
    raise UserError(f"--post works in a GitHub or Forgejo Actions job, and {name} is not set here")
