"""The views of where the work stands: sessions, rules, files, and replies as they were meant to be read."""

import pytest
from playwright.sync_api import expect

from continuity import Continuity
from tests.sources.histories import ClaudeSession

REPLY = """## Done
- The **moon** is in `tide.py`

| Port | Tide |
|---|---|
| Brest | high |

<img src=x onerror=alert(1)> ![chart](https://example.invalid/a.png) [run](javascript:alert(1)) [docs](https://example.invalid)

Shall I add the sun?"""


@pytest.fixture(scope="module")
def writer(browser, server, tmp_path_factory):
    session = ClaudeSession()
    session.user("Add the moon, because the tides are wrong. Never use floats for the heights.")
    session.call("Edit", {"file_path": "/gone/tidepool/src/tide.py", "new_string": "moon"})
    session.result("Done.")
    session.assistant(REPLY)
    with Continuity(server.home, embedder="none", timezone="UTC") as memory:
        memory.import_paths(session.save(tmp_path_factory.mktemp("history")))
        memory.record_turn("other", "user", "Water the ferns on the balcony.", project="garden")
        yield memory


def test_it_opens_on_the_sessions_of_all_projects_with_a_command_to_copy(page, visit, writer):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visit()
    expect(page.locator(".sessions .row-title a")).to_contain_text(["Water the ferns", "Add the moon"])
    expect(page.locator(".sessions > li").last).to_contain_text('got no answer: "Shall I add the sun?"')
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("() => navigator.clipboard.readText()") == "cd /gone/tidepool && claude --resume s1"
    page.get_by_label("Project").select_option("garden")
    expect(page.locator(".sessions > li")).to_have_count(1)


def test_a_reply_is_rendered_with_no_html_no_image_and_only_web_links(page, visit, writer):
    visit()
    page.get_by_role("link", name="Add the moon").click()
    reply = page.locator(".markdown")
    expect(reply.locator("h3, li strong, li code, td")).to_have_text(["Done", "moon", "tide.py", "Brest", "high"])
    expect(reply).to_contain_text("<img src=x onerror=alert(1)> [image: chart] [run](javascript:alert(1))")
    expect(reply.locator("img")).to_have_count(0)
    assert [each.get_attribute("href") for each in reply.locator("a").all()] == ["https://example.invalid"]


@pytest.mark.parametrize("view", ["segment", "restore"])
def test_a_files_name_opens_its_why(page, visit, writer, view):
    visit(view=view, project="tidepool", mark=writer.segments(project="tidepool")[0].mark)
    page.get_by_title("Why").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("src/tide.py")
    expect(page.locator(".changes")).to_contain_text("because the tides are wrong")


def test_rules_are_pinned_and_retired(page, visit, writer):
    visit(view="rules", project="tidepool")
    page.get_by_label("A new rule").fill("Heights are in metres.")
    page.keyboard.press("Enter")
    rules = ["Heights are in metres.", "Never use floats for the heights."]
    expect(page.locator(".rules .text")).to_have_text(rules)
    expect(page.get_by_label("A new rule")).to_have_value("")
    assert [rule.text for rule in writer.rules("tidepool")] == rules
    assert writer.rules("garden") == []
    for left in (1, 0):
        page.get_by_role("button", name="Retire").last.click()
        expect(page.locator(".rules li")).to_have_count(left)
    assert writer.rules("tidepool") == []
