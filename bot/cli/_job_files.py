"""Read the job files that `fit` is given."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from bot.clusters.loading import read_file
from bot.render.nomad.files import Files
from bot.render.nomad.job import Job, read_job
from bot.render.nomad.variables import read_var_file, stated
from bot.support import parallel
from bot.support.cache import Cache
from bot.support.errors import UserError


def read_jobs(texts: Mapping[str, str], var_files: Sequence[str], assignments: Sequence[str]) -> dict[str, Job]:
    """The job in each text, by its file's name. Raises UserError for one that Nomad cannot read."""
    variables = [read_var_file(path, read_file(path)) for path in var_files]
    for each in assignments:
        name, equals, value = each.partition("=")
        if not (name and equals):
            raise UserError(f'--var: write NAME=VALUE, not "{each}"')
        is_hcl = value.lstrip().startswith(("[", "{"))
        variables.append(read_var_file("--var", each.encode()) if is_hcl else stated("--var", {name: value}, {}))

    def read(path: str) -> Job:
        job = read_job(path, texts[path].encode(), variables, Files.on_disk(Path(path)), Cache(None))
        if job.rendering.failure and not job.rendering.workloads:
            raise UserError(job.rendering.failure.message)
        return job

    return dict(zip(texts, parallel.each(read, texts), strict=True))
