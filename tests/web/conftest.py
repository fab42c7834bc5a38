import pytest
from browsing import CLINIC, launched
from serving import served


@pytest.fixture(scope="module")
def browser():
    with launched() as tab:
        yield tab


@pytest.fixture
def tab(browser):
    with browser.watched():
        yield browser


@pytest.fixture(scope="module")
def clinic():
    with served(CLINIC, "Illness") as server:
        yield server
