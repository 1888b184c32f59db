from functools import partial

import pytest


@pytest.fixture
def repo(repo, tmp_path_factory):
    """These tests render the same few charts and folders, so they share one cache."""
    cache = tmp_path_factory.getbasetemp() / "sources-cache"
    repo.propose, repo.audit = partial(repo.propose, cache_dir=cache), partial(repo.audit, cache_dir=cache)
    return repo
