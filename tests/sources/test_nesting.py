from bot.support import limits
from tests.support.gitops import deployment, flux, kustomization


def test_a_source_nested_beyond_the_limit_is_named_as_unchecked(repo, monkeypatch):
    monkeypatch.setattr(limits, "NESTED_SOURCES", 2)
    files = {"flux/root.yaml": flux("level0", "./level0")}
    for level in range(3):
        files[f"level{level}/kustomization.yaml"] = kustomization("next.yaml")
        files[f"level{level}/next.yaml"] = flux(f"level{level + 1}", f"./level{level + 1}")
    skip, *files = repo.audit(files | {"level3/api.yaml": deployment()}).unchecked
    assert "level2" in skip.source
    assert "more than the limit of 2" in skip.reason
    assert "level3/api.yaml" in [each.source for each in files]
