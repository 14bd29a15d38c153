"""The page on hostile text, and on more than fits a page."""

import pytest
from playwright.sync_api import expect

from continuity import Continuity
from continuity.api.door_access import DoorAccess

MARKUP = '"><img src=x onerror=alert(1)><script>alert(1)</script></continuity-record><a href="javascript:1">x</a>'
START = 1_772_442_000_000


@pytest.fixture(scope="module")
def writer(browser, server):
    with Continuity(server.home, embedder="none", timezone="UTC", idle_minutes=0, daily_hour=-1) as memory:
        yield memory


def test_stored_text_stays_text_in_every_view(page, visit, writer):
    project = MARKUP.replace("/", "")  # a project's label is what follows its last slash
    names = {"project": project, "session_key": MARKUP, "speaker": MARKUP, "embedding": [1.0, 0.0]}
    tool = {"name": MARKUP, "input": {MARKUP: MARKUP}, "output": MARKUP}
    turn = writer.record_turn(MARKUP, "user", f"{MARKUP} \x1b[2J \u202e", tools=[tool], **names)
    writer.remember(MARKUP, project)
    writer.record_compaction(MARKUP, MARKUP)
    handoff = writer.save_handoff(f"# {MARKUP}\n\n## {MARKUP}\n{MARKUP}", project, MARKUP)
    DoorAccess(writer).record_served(MARKUP, MARKUP, [f"t{turn.position}"], 1, project=project, session_id=MARKUP)

    for place in (
        {"view": "sessions"},
        {"view": "timeline"},
        {"view": "rules"},
        {"view": "why", "path": MARKUP},
        {"view": "search", "query": MARKUP},
        {"view": "restore", "message": MARKUP, "family": MARKUP},
        {"view": "injections"},
        {"view": "record", "mark": f"h{handoff.position}"},
        {"view": "segment", "mark": f"t{turn.position}"},
    ):
        visit(project=project, **place)
        expect(page.get_by_role("alert")).to_have_count(0)
        expect(page.locator("main")).to_contain_text("<script>alert(1)</script>")
        assert page.locator("main :is(img, script, a[href]:not([href^='/?']))").count() == 0
    expect(page.locator(".turn .text")).to_have_text(rf"{MARKUP} \u001b[2J \u202e")


def test_a_long_segment_comes_a_page_at_a_time(page, visit, writer):
    turn = {"session_id": "long", "project": "long", "role": "user"}
    receipts = writer.record_turns(
        turn | {"content": f"line {n}", "timestamp": START + 1000 * n} for n in range(1, 1001)
    )
    visit(view="segment", mark=f"t{receipts[499].position}")
    expect(page.get_by_label("Project")).to_have_value("long")
    expect(page.locator(".turn:focus .text")).to_have_text("line 500")
    expect(page.locator(".turn")).to_have_count(60)

    page.get_by_role("link", name="Last").first.click()
    expect(page.locator(".turn .text")).to_have_text([f"line {n}" for n in range(961, 1001)])
    page.get_by_role("slider").fill("0")  # the past has fewer pages than the address names
    expect(page.locator(".turn .text")).to_have_text(["line 1"])


def test_many_segments_and_injections_come_a_page_at_a_time(page, visit, writer):
    for n in range(55):
        writer.record_turn(f"tab {n}", "user", f"task {n}", project="many", timestamp=START + 60_000 * n)
        DoorAccess(writer).record_served(f"start {n}", "recency", [], 1, project="many")
    visit(project="many")
    expect(page.locator(".lane-name a")).to_have_text([f"task {n}" for n in range(54, 24, -1)])
    page.get_by_role("link", name="Older").first.click()
    expect(page.locator(".lane-name a")).to_have_text([f"task {n}" for n in range(24, -1, -1)])

    page.get_by_role("link", name="Injections").click()
    expect(page.locator(".rows li")).to_have_count(50)
    page.get_by_role("link", name="Older").click()
    expect(page.locator(".rows a")).to_contain_text([f"start {n}" for n in range(4, -1, -1)])
    expect(page.locator(".rows li")).to_have_count(5)


def test_a_very_long_turn_is_folded_and_can_be_read_to_its_end(page, visit, writer):
    receipt = writer.record_turn("wordy", "user", "word " * 3000 + "middle " + "word " * 3000 + "end", project="wordy")
    visit(view="segment", mark=f"t{receipt.position}")
    expect(page.locator(".turn .text")).not_to_contain_text("middle")
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".turn .text")).to_contain_text("middle")
    page.get_by_role("link", name="Open it as text").click()
    expect(page.locator(".record")).to_contain_text("word end")
