from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from benchmarks.browser import chromium, find_chromium

PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser(require):
    require(find_chromium(), "chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, server):
    """A fresh profile. Whatever the test does, no script may fail, nor the policy be broken, nor another host asked."""
    faults = []
    with browser.new_context(locale="en-GB", timezone_id="UTC", viewport={"width": 1200, "height": 800}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        yield context.new_page()
    assert faults == []


@pytest.fixture
def visit(page, server):
    """Open an address, signed in as by the printed link."""

    def go(**place):
        page.goto("about:blank")
        page.goto(server.link.replace("/#", f"/?{urlencode(place)}#"))
        expect(page.locator("main")).to_have_attribute("aria-busy", "false")

    return go
