"""One file for each scheduler."""

from collections.abc import Mapping
from typing import Any

from bot.model.scheduler import Scheduler
from bot.nomad.clients import NOMAD
from bot.placement import KUBERNETES
from bot.schedulers.kubernetes import Kubernetes
from bot.schedulers.nomad import Nomad

SCHEDULERS: Mapping[str, Scheduler[Any, Any, Any]] = {KUBERNETES: Kubernetes(), NOMAD: Nomad()}
