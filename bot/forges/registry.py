"""The supported forges by name. The first that recognises a delivery or a CI job gets it."""

from bot.forges import forgejo, github

FORGES = {
    "forgejo": forgejo.KIND,  # before GitHub, whose headers and CI variables it copies
    "github": github.KIND,
}
