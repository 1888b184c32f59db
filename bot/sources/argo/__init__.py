"""Argo CD: Applications and ApplicationSets."""

from bot.sources.argo import application, sets
from bot.sources.gitops.graph import Makers

MAKERS: Makers = {
    ("argoproj.io", "Application"): application.make,
    ("argoproj.io", "ApplicationSet"): lambda position, manifest: [sets.ApplicationSet(position, manifest)],
}
