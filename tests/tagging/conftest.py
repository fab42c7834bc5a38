from copy import copy

import pytest
from cli.conftest import sepset  # noqa: F401
from tagging.corpus import documents

from sepset import estimators


@pytest.fixture(scope="session")
def trained():
    return estimators.EntityTagger(links=True).fit(documents())


@pytest.fixture
def linked(trained):
    return copy(trained)


@pytest.fixture
def tagger(trained):
    return copy(trained).set_params(links=False)
