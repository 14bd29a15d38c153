"""The page on a small history that has one of everything."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from continuity import Continuity
from continuity.api.door_access import DoorAccess

FIRST_DAY = (
    ("user", "The ferry timetable in timetable.py shows the wrong departure times on Sundays."),
    ("assistant", "The ferry timetable uses weekday departure times on Sundays. I will fix timetable.py."),
    ("user", "Good, and check the departure times of the night ferry too."),
    ("assistant", "The night ferry departure times in the timetable are right."),
    ("user", "Something else: hash passwords with argon2 and rotate leaked login credentials."),
    ("assistant", "Passwords are hashed with argon2. As mentioned earlier, timetable.py is fixed."),
)


@pytest.fixture(scope="module", autouse=True)
def history(browser, server):
    with Continuity(server.home, embedder="Xenova/all-MiniLM-L6-v2", timezone="UTC") as memory:

        def say(key, session, at, role, content, **fields):
            receipt = memory.record_turn(session, role, content, session_key=key, timestamp=f"2026-{at}Z", **fields)
            return f"t{receipt.position}"

        say("elsewhere", "x", "01-01T09:00", "user", "Water the ferns on the balcony.", project="garden")
        marks = [
            say("timetable", f"tab-{minute // 4}", f"03-02T09:{10 + minute}", *turn, project="harbour")
            for minute, turn in enumerate(FIRST_DAY)
        ]
        failed = {"name": "bash", "input": {"command": "make buoys"}, "output": "no such beacon", "error": True}
        say("tickets", "till", "03-03T10:00", "user", "Print the tickets on narrower paper.", project="harbour")
        say("tickets", "till", "03-03T10:01", "assistant", "", tools=[failed])
        memory.record_compaction("till", "So far: narrower tickets.")
        note = "# Tickets\n\n## DECISIONS\nTickets are printed on thermal paper, because ink runs in the rain."
        memory.save_handoff(note, "harbour", "tickets", timestamp="2026-03-03T11:00Z")
        say("timetable", "tab-1", "03-04T09:00", "user", "Add the winter crossings to the timetable.")
        memory.split("timetable", timestamp="2026-03-04T10:00Z")
        DoorAccess(memory).record_served(
            "SessionStart", "recency", marks[:1], 123, project="harbour", session_id="till"
        )
        assert memory.analyze().pending == 0
        first = memory.segments(family="timetable")[0].segment_key
        return SimpleNamespace(marks=marks, lattice=memory.resume(first).lattice)


def test_the_printed_link_signs_in_and_leaves_no_token_in_the_address(page, server):
    page.goto(server.link)
    expect(page.get_by_role("heading", level=1)).to_have_text("Recent sessions")
    assert server.token not in page.url
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    expect(other_tab.get_by_role("heading", level=1)).to_have_text("Recent sessions")


def test_without_the_token_it_shows_no_history_and_asks_for_it(page, server):
    page.goto(f"{server.url}/#token=wrong")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
    assert "harbour" not in page.content()
    page.get_by_label("Token").fill("mistyped")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("That token is not this server's.*the file token"))
    page.get_by_label("Token").fill(server.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Recent sessions")


def test_a_stale_link_is_named_as_such_and_signs_nobody_out(page, visit, server):
    visit(project="harbour")
    page.goto(f"{server.url}/?project=garden#token=stale")
    expect(page.get_by_role("alert")).to_contain_text("The token in that link is not this server's")
    expect(page.get_by_role("heading", level=1)).to_have_text("garden")


def test_the_timeline_has_a_lane_a_family_with_its_splits_and_milestones(page, visit):
    visit(project="harbour")
    timetable, tickets = (page.get_by_role("group", name=name) for name in ("ferry timetable", "Print the tickets"))
    expect(timetable.locator(".bar")).to_contain_text(["The ferry timetable", "Add the winter crossings", "reset"])
    expect(timetable.locator(".sign.session")).to_have_count(3)
    lefts = [bar.bounding_box()["x"] for bar in timetable.locator(".bar").all()]
    assert lefts[0] < tickets.locator(".bar").bounding_box()["x"] < lefts[1] < lefts[2]

    tickets.get_by_role("link", name="Compaction").click()
    expect(page.locator(".record")).to_contain_text("So far: narrower tickets.")
    page.go_back()
    tickets.get_by_role("link", name="Handoff S1").click()
    expect(page.locator(".record")).to_contain_text("ink runs in the rain")

    page.get_by_label("Project").select_option("garden")
    expect(page.locator(".lane-name a")).to_have_text(["Water the ferns on the balcony."])


def test_a_segment_shows_its_conversation_and_the_lattice_that_resume_returns(page, visit, history):
    visit(project="harbour")
    page.get_by_role("link", name="The first segment of its family · 6 turns").click()
    expect(page.locator(".turn .text")).to_have_text([content for _, content in FIRST_DAY])
    expect(page.locator(".divider").last).to_have_text("Runtime session tab-1")

    for kind in ("temporal", "semantic_similarity", "conversation_reference"):
        assert page.locator(f".edge.{kind}").count() == sum(edge.type == kind for edge in history.lattice.edges) > 0
    nodes = history.lattice.nodes
    assert page.locator(".shift-rule").count() == sum(node.is_paradigm_shift for node in nodes) > 0
    radii = [float(dot.get_attribute("r")) for dot in page.locator(".node .dot").all()]
    by_importance = [radius for _, radius in sorted(zip((node.importance_score for node in nodes), radii, strict=True))]
    assert by_importance == sorted(radii) and len(set(radii)) > 1
    expect(page.locator(".node").nth(4).locator(".member").first).to_have_attribute("data-overlay", "security")


def test_the_slider_moves_every_view_through_time(page, visit, history):
    visit(project="harbour")
    page.get_by_role("slider").fill("1")
    expect(page.locator(".bar")).to_have_count(1)
    page.locator(".bar").click()
    expect(page.locator(".turn")).to_have_count(2)
    expect(page.locator(".node")).to_have_count(2)

    page.get_by_role("link", name="Injections").click()
    expect(page.get_by_text("No injections yet")).to_be_visible()
    page.get_by_role("link", name="Restore", exact=True).click()
    expect(page.locator(".record")).to_contain_text("wrong departure times")
    expect(page.locator(".record")).not_to_contain_text("Tickets")

    page.get_by_role("link", name="Search").click()
    page.get_by_role("searchbox").fill("argon2")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.get_by_label("Exact time").fill("2026-03-02T09:14:30")
    expect(page.locator(".hits .mark")).to_have_text([history.marks[4]])
    page.get_by_role("button", name="Now").click()
    expect(page.locator(".hits mark")).to_have_count(2)


def test_a_search_hit_opens_in_its_conversation_and_has_an_address(page, visit):
    visit(view="search", project="harbour", query="beacon")
    expect(page.locator(".hits mark")).to_have_text("beacon")  # in a tool's output
    page.locator(".hits .mark").click()
    expect(page.locator(".turn:focus")).to_contain_text("make buoys")
    page.reload()
    expect(page.locator(".turn:focus pre mark")).to_be_in_viewport()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("beacon")


def test_the_preview_is_the_restore_with_its_reasons_and_its_cost(page, visit, api):
    visit(view="restore", project="harbour")
    position = api.get("/v1/status").json()["position"]
    page.get_by_label("First message").fill("why thermal paper?")
    page.get_by_role("spinbutton", name="Budget").fill("500")
    page.get_by_role("button", name="Preview").click()

    told = api.post("/v1/restore", json={"message": "why thermal paper?", "project": "harbour", "budget": 500}).json()
    account = page.get_by_role("complementary")
    expect(account).to_contain_text(f"{told['tokens']} of 500 tokens")
    expect(account).to_contain_text(f"Chosen by {told['basis']}. confidence {told['confidence']}")
    assert page.locator(".record").text_content() == told["text"]
    assert api.get("/v1/status").json()["position"] == position
    account.get_by_role("link", name="DECISIONS").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("S1 · Tickets")


def test_a_past_injection_opens_and_leads_to_what_it_quoted(page, visit, history):
    visit(view="injections", project="harbour")
    expect(page.locator(".rows li")).to_contain_text("Chosen by recency · 1 part · 123 tokens")
    page.get_by_role("link", name="SessionStart").click()
    page.locator(".record").get_by_role("link", name=history.marks[0]).last.click()
    expect(page.locator(".turn:focus .text")).to_have_text(FIRST_DAY[0][1])


def test_the_keyboard_alone_reaches_a_turn_and_the_past(page, visit):
    def tab_to(target, key="Tab"):
        expect(target).to_be_visible()
        for _ in range(40):
            page.keyboard.press(key)
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"{key} never reaches {target}")

    visit(project="harbour")
    tab_to(page.get_by_role("link", name="The first segment of its family · 6 turns"))
    page.keyboard.press("Enter")
    tab_to(page.get_by_role("button", name="Lattice"))
    page.keyboard.press("Enter")
    for key in ("End", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(".caption")).to_contain_text("hash passwords")
    page.keyboard.press("Enter")
    expect(page.locator(".turn:focus")).to_contain_text("hash passwords")

    tab_to(page.get_by_role("slider"), "Shift+Tab")
    for key, turns in (("Home", 1), ("ArrowRight", 2), ("End", 6)):
        page.keyboard.press(key)
        expect(page.locator(".turn")).to_have_count(turns)


def test_no_view_is_wider_than_a_narrow_window(page, visit, history):
    page.set_viewport_size({"width": 340, "height": 700})
    for view in ("sessions", "timeline", "segment", "search", "why", "rules", "restore", "injections", "record"):
        visit(view=view, project="harbour", mark=history.marks[0], query="timetable")
        expect(page.get_by_role("alert")).to_have_count(0)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 340, view


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_follows_the_colour_scheme_with_readable_text(page, visit, scheme):
    def luminance(selector, style):
        colour = page.locator(selector).first.evaluate(f"element => getComputedStyle(element).{style}")
        red, green, blue = (((int(part) / 255 + 0.055) / 1.055) ** 2.4 for part in re.findall(r"\d+", colour))
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue

    page.emulate_media(color_scheme=scheme)
    visit(project="harbour")
    ground = luminance("body", "backgroundColor")
    assert (ground > 0.5) == (scheme == "light")
    for selector in ("h1", ".quiet", ".milestones a", ".badge.idle", ".badge.reset"):
        darker, lighter = sorted((ground, luminance(selector, "color")))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, selector  # WCAG's level AA


@pytest.mark.parametrize(
    ("place", "line"),
    [
        ({"project": "nowhere"}, "There is no project “nowhere”"),
        ({"view": "constructor"}, "There is no view"),
        ({"as_of": "soon"}, "'soon' is not a time"),
        ({"view": "segment", "mark": "x"}, "'x' is not a mark"),
        ({"view": "segment", "mark": "s99999"}, "no such segment"),
        ({"view": "restore", "family": "timetabel"}, "there is no family 'timetabel'"),
        ({"project": "harbour", "as_of": "2020-01-01"}, "Nothing had happened here yet"),
    ],
)
def test_an_address_that_leads_nowhere_says_why(page, visit, place, line):
    visit(**place)
    expect(page.locator("main")).to_contain_text(line)
