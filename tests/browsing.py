"""A headless browser on the diagnosis page, and a small model for it."""

import json
import os
import re
import shutil
from contextlib import contextmanager
from urllib.parse import quote

import pytest
from playwright.sync_api import sync_playwright

import sepset as sp

BROWSERS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]
FLAGS = ["--disable-gpu", "--disable-quic"]  # Playwright turns background networking off itself.
PATIENCE_MS = 240_000  # A first answer may have kernels to compile.
SETTLED = "document.querySelector('.node') && !document.querySelector('[aria-busy=true]')"
FOLLOW = """to => to === location.hash || new Promise(done => {
    addEventListener("hashchange", () => done());
    location.hash = to;
})"""
COSTS = {"Rash": 1.0, "Fever": 2.0, "Swab": 40.0}


def _clinic():
    """A cold never gives a rash, and only measles gives spots."""
    illness = ["Illness"]
    fevers = [[0.6, 0.35, 0.05], [0.1, 0.3, 0.6], [0.05, 0.25, 0.7]]
    heat = sp.About("Température", "Taken in the ear.", state_titles=["normal", "raised", "high"])
    return sp.BayesianNetwork(
        sp.Table("Illness", ["cold", "flu", "measles"], [0.7, 0.25, 0.05]),
        sp.Table("Fever", ["t0", "t1", "t2"], fevers, parents=illness, about=heat),
        sp.Table("Rash", ["no", "yes"], [[1, 0], [0.9, 0.1], [0.1, 0.9]], parents=illness),
        sp.Table("Spots", ["no", "yes"], [[1, 0], [1, 0], [0.4, 0.6]], parents=illness),
        sp.Table("Swab", ["clear", "flu"], [[0.99, 0.01], [0.05, 0.95], [1, 0]], parents=illness),
        about=sp.About("Clinic"),
    )


CLINIC = _clinic()


@contextmanager
def launched():
    """Playwright runs an event loop in this thread, so keep it for one module at most."""
    named = os.environ.get("SEPSET_BROWSER")
    path = next(filter(None, map(shutil.which, [named] if named else BROWSERS)), None)
    if path is None and named:
        pytest.fail(f"SEPSET_BROWSER is {named!r}, which is no program")
    if path is None:
        pytest.skip("no Chromium on PATH; install it, or set SEPSET_BROWSER")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield Tab(browser.new_page())
        browser.close()


def link(**case):
    return "#case=" + quote(json.dumps(case))


def shown(probability):
    """Equal to a displayed percentage that is this probability, rounded."""
    return pytest.approx(probability, abs=0.000501)


def share(text):
    return float(re.search(r"([\d.]+)%", text)[1]) / 100


class Tab:
    """One page for many tests, since a new one takes longer than most of them."""

    def __init__(self, page):
        self.page, self.faults, self._origin = page, [], None
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", self.faults.append)
        page.on("console", self._logged)
        page.on("request", self._requested)

    @contextmanager
    def watched(self):
        """No script may fail, nothing may be logged, and no request may go elsewhere."""
        self.faults.clear()
        self.page.set_viewport_size({"width": 800, "height": 600})
        self.page.emulate_media(media="screen", color_scheme="light")
        yield self
        self.page.unroute_all(behavior="ignoreErrors")
        assert not self.faults

    def open(self, server, fragment=""):
        """Follow a link. A page that is open already only changes its case, as in any browser."""
        self._origin = server.url
        if self.page.url.startswith(server.url):
            self.page.evaluate(FOLLOW, fragment)
        else:
            self.page.goto(server.url + fragment)
        self.settle()

    def reload(self):
        self.page.reload()
        self.settle()

    def settle(self):
        self.page.wait_for_function(f"() => {SETTLED}", polling=25)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def add(self, query):
        self.page.fill("#search", query)
        self.press("Enter")

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).first.click()
        self.settle()

    def choose(self, selector, label):
        self.page.select_option(selector, label=label)
        self.settle()

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def text(self, selector):
        return self.page.text_content(selector)

    def rows(self, selector):
        """Each row's heading, to the texts of its cells."""
        cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
        found = self.page.locator(f"{selector} tbody tr").evaluate_all(cells)
        return {heading: rest for heading, *rest in found}

    def differential(self):
        return [(name, share(cells[1])) for name, cells in self.rows("#differential").items()]

    def findings(self):
        return self.texts(".findings button:first-child")

    def focused(self):
        return self.page.evaluate(
            "document.activeElement.ariaLabel ?? document.activeElement.innerText"
        )

    def fits(self):
        """Whether there is nothing to scroll to sideways."""
        parts = "[document.documentElement, document.querySelector('dialog')]"
        return self.page.evaluate(f"{parts}.every(it => it.scrollWidth <= it.clientWidth)")

    def _logged(self, message):
        # The browser itself logs a refusal of impossible findings, and a dead server.
        expected = re.match("Failed to load resource.*(422|ERR_CONNECTION)", message.text)
        if not expected:
            self.faults.append(message.text)

    def _requested(self, request):
        if not request.url.startswith(self._origin):
            self.faults.append(request.url)


def ranked(diagnosis):
    """What `Tab.differential` should be, for one variable's states."""
    return [(name, shown(p)) for name, p in diagnosis.differential if p > 0]
