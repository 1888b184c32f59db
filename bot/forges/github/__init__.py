"""GitHub and GitHub Enterprise Server."""

from bot.forges.github import app, repository, setup
from bot.forges.github.webhook import GitHubWebhook
from bot.forges.kind import ForgeKind

KIND = ForgeKind(
    variables=app.VARIABLES,
    read_credentials=app.read_credentials,
    client=app.GitHubApp,
    webhook=GitHubWebhook(),
    ci_job=repository.ci_job,
    setup_help="create the GitHub App, through your browser",
    add_setup_flags=setup.add_flags,
    set_up=setup.set_up,
    diagnose=setup.diagnose,
)
