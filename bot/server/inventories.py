"""Inventories that the operator keeps on the server, and the repositories that may use each."""

from collections.abc import Mapping
from pathlib import Path

from bot.config.fields import Field
from bot.server.settings import Settings
from bot.support import yamlio
from bot.support.errors import UserError
from bot.support.text import decode

Grants = Mapping[tuple[str, str], Mapping[str, Path]]  # forge and lower-case owner/name → inventories by name


def read_grants(settings: Settings) -> Grants:
    index = settings.inventories
    if index is None:
        return {}
    try:
        documents = yamlio.compose_all(decode(index.read_bytes(), str(index)), str(index))
    except OSError as error:
        raise UserError(f"PLACEMENT_INVENTORIES: cannot read {index}: {error.strerror}") from None
    forges = list(settings.forges)
    grants: dict[tuple[str, str], dict[str, Path]] = {}
    for document in documents:
        for name, entry in Field(str(index), "the file", document, yamlio.line_of(document)).entries().items():
            fields = entry.record(("file", "repositories"))
            file = index.parent / fields["file"].text()
            if not file.is_file():
                fields["file"].fail(f"{file} does not exist")
            for repository in fields["repositories"].texts():
                grants.setdefault(_repository(repository, forges, fields["repositories"]), {})[name] = file
    return grants


def _repository(text: str, forges: list[str], field: Field) -> tuple[str, str]:
    """The forge and the name. With two forges the text must say which: a stranger may hold that name on the other."""
    forge, _, name = text.rpartition(":")
    if not forge and len(forges) == 1:
        forge = forges[0]
    if forge not in forges or name.count("/") != 1 or "*" in name:
        forms = " or ".join(f"{each}:owner/name" for each in forges)
        field.fail(f'"{text}" must name one repository, as {forms}')
    return forge, name.lower()
