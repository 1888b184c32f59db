"""The inventories that the operator keeps, as files or live, and the repositories that may use each."""

from collections.abc import Mapping
from pathlib import Path

from bot.config.fields import Field
from bot.model.options import LiveCluster
from bot.server.settings import Settings
from bot.support import yamlio
from bot.support.errors import UserError
from bot.support.text import decode

# A forge and a lower-case owner/name → that repository's inventories by name.
Grants = Mapping[tuple[str, str], Mapping[str, Path | LiveCluster]]

_OWN_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


def read_grants(settings: Settings) -> Grants:
    index = settings.inventories
    if index is None:
        return {}
    try:
        documents = yamlio.compose_all(decode(index.read_bytes(), str(index)), str(index))
    except OSError as error:
        raise UserError(f"PLACEMENT_INVENTORIES: cannot read {index}: {error.strerror}") from None
    forges = list(settings.forges)
    grants: dict[tuple[str, str], dict[str, Path | LiveCluster]] = {}
    for document in documents:
        for name, entry in Field(str(index), "the file", document, yamlio.line_of(document)).entries().items():
            fields = entry.record(("file", "in_cluster", "context", "kubeconfig", "repositories"))
            origin = _origin(entry, fields, index.parent)
            for repository in fields["repositories"].texts():
                grants.setdefault(_repository(repository, forges, fields["repositories"]), {})[name] = origin
    return grants


def _origin(entry: Field, fields: Mapping[str, Field], folder: Path) -> Path | LiveCluster:
    in_cluster, context = fields["in_cluster"].flag(False), fields["context"].optional_text() or ""
    kubeconfig = _existing(fields["kubeconfig"], folder) if fields["kubeconfig"].node else ""
    if [bool(fields["file"].node), in_cluster, bool(context or kubeconfig)].count(True) != 1:
        entry.fail(f'{entry.name} needs exactly one of "file", "in_cluster: true" and "context"')
    if in_cluster:
        return LiveCluster(account=_OWN_ACCOUNT)
    return LiveCluster(context, str(kubeconfig)) if context or kubeconfig else _existing(fields["file"], folder)


def _existing(field: Field, folder: Path) -> Path:
    file = folder / field.text()
    return file if file.is_file() else field.fail(f"{file} does not exist")


def _repository(text: str, forges: list[str], field: Field) -> tuple[str, str]:
    """The forge and the name. With two forges the text must say which: a stranger may hold that name on the other."""
    forge, _, name = text.rpartition(":")
    if not forge and len(forges) == 1:
        forge = forges[0]
    if forge not in forges or name.count("/") != 1 or "*" in name:
        forms = " or ".join(f"{each}:owner/name" for each in forges)
        field.fail(f'"{text}" must name one repository, as {forms}')
    return forge, name.lower()
