"""Forgejo and Gitea."""

from bot.forges.forgejo import client, setup
from bot.forges.forgejo.webhook import ForgejoWebhook
from bot.forges.kind import ForgeKind

KIND = ForgeKind(
    variables=client.VARIABLES,
    read_credentials=client.read_credentials,
    client=client.Forgejo,
    webhook=ForgejoWebhook(),
    ci_job=client.ci_job,
    setup_help="check the bot's token and add the webhook, on Forgejo or Gitea",
    add_setup_flags=setup.add_flags,
    set_up=setup.set_up,
    diagnose=setup.diagnose,
)
