"""A link lands on what it names, and the page keeps a reader's place."""

from datetime import UTC, datetime

import pytest
from freezegun import freeze_time
from playwright.sync_api import expect

from benchmarks.server_process import serving
from continuity import Continuity

START = 1_772_442_000_000
FILLER = "The kiln is warm.\n\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Eight hours behind the browser."""
    home = tmp_path_factory.mktemp("served") / "home"
    with serving(home, embedder="none", timezone="America/Los_Angeles") as running:
        yield running


@pytest.fixture(scope="module")
def writer(browser, server):
    with Continuity(server.home, embedder="none", timezone="America/Los_Angeles", daily_hour=-1) as memory:
        yield memory


def talk(writer, project, texts, role="user", **fields):
    shared = {"session_id": project, "project": project, "role": role, **fields}
    receipts = writer.record_turns(
        shared | {"content": text, "timestamp": START + 1000 * n} for n, text in enumerate(texts)
    )
    return [f"t{receipt.position}" for receipt in receipts]


def test_a_project_of_handoffs_is_searched_and_a_section_opens_at_its_match(page, visit, writer):
    writer.save_handoff(f"# Firing\n## WORK\n{FILLER * 80}Cones were ordered.\n## STATE\nCool.", "notes")
    visit(view="search", project="notes", query="cone")
    expect(page.locator(".hits b")).to_have_text(["S1 · Firing · WORK"])
    page.locator(".hits .mark").click()
    expect(page.locator(".record mark")).to_have_text("Cones")
    expect(page.locator(".record mark")).to_be_in_viewport()


@pytest.mark.parametrize(("role", "repeats"), [("user", 2000), ("assistant", 300)])
def test_a_match_deep_in_a_long_turn_is_unfolded_and_in_view(page, visit, writer, role, repeats):
    talk(writer, f"long {role}", [f"{FILLER * repeats}**Cobalt** ran out.{FILLER * 99}"], role)
    visit(view="search", project=f"long {role}", query="cobalt")
    page.locator(".hits .mark").click()
    expect(page.locator(".turn:focus mark")).to_be_in_viewport()


def test_in_a_script_with_no_spaces_the_word_is_marked_and_not_its_clause(page, visit, writer):
    talk(writer, "unspaced", ["今天窑炉的温度太高了"])
    visit(view="search", project="unspaced", query="温度")
    expect(page.locator(".hits mark")).to_have_text(["温度"])


def test_a_match_in_one_of_many_tool_calls_is_opened_and_in_view(page, visit, writer):
    tools = [{"name": "bash", "input": {"command": f"fire {n}"}, "output": FILLER * 20} for n in range(60)]
    tools[55]["output"] += "no such thermocouple"
    talk(writer, "tools", [""], "assistant", tools=tools)
    visit(view="search", project="tools", query="thermocouple")
    page.locator(".hits .mark").click()
    expect(page.locator(".turn:focus mark")).to_be_in_viewport()
    expect(page.locator(".tool[open]")).to_have_count(1)


def test_going_back_from_a_hit_keeps_the_place_and_the_order_applies_at_once(page, visit, writer):
    marks = talk(writer, "hits", [f"Glaze batch {n} is mixed." for n in range(29)] + ["The cobalt glaze is mixed."])
    visit(view="search", project="hits", query="cobalt glaze")
    expect(page.locator(".hits .mark").first).to_have_text(marks[-1])
    page.get_by_label("Order").select_option("time")
    expect(page.locator(".hits .mark")).to_have_text(marks)
    page.get_by_role("link", name=marks[25], exact=True).click()
    expect(page.locator(".turn:focus")).to_contain_text("batch 25")
    page.go_back()
    expect(page.locator(".hits .mark:focus")).to_have_text(marks[25])
    expect(page.locator(".hits .mark:focus")).to_be_in_viewport()


def test_the_slider_keeps_what_was_typed(page, visit, writer):
    talk(writer, "typed", ["Load the kiln.", "Unload it."])
    visit(view="restore", project="typed")
    page.get_by_label("First message").fill("half a thought")
    page.get_by_role("slider").fill("0")
    expect(page.locator(".record")).not_to_contain_text("Unload")
    expect(page.get_by_label("First message")).to_have_value("half a thought")


def test_a_derived_section_opens_at_that_section(page, visit, writer):
    talk(writer, "derived", ["Mend the door of the kiln."])
    writer.record_turn("derived", "assistant", "The hinge is replaced.", timestamp=START + 5000)
    visit(view="restore", project="derived")
    page.get_by_role("complementary").get_by_role("link", name="STATE").click()
    expect(page.locator(".section:focus")).to_contain_text("The hinge is replaced.")
    expect(page.locator(".section")).not_to_contain_text("Mend the door")


def test_a_lattice_turn_can_be_chosen_twice_and_escape_leads_back(page, visit, writer):
    marks = talk(writer, "lattice", [f"Step {n}." for n in range(40)], embedding=[1.0, 0.0])
    writer.analyze()
    visit(view="segment", mark=marks[0])
    node, turn = page.locator(f"#node-{marks[3]}"), page.locator(f"#{marks[3]}")
    assert node.bounding_box()["y"] > page.locator(".turn").last.bounding_box()["y"]
    node.click()
    for _ in range(2):
        expect(turn).to_be_focused()
        expect(turn).to_be_in_viewport()
        page.keyboard.press("Escape")
        expect(node).to_be_focused()
        expect(node).to_be_in_viewport()
        expect(turn).not_to_be_in_viewport()
        page.keyboard.press("Enter")
    expect(turn).to_be_focused()
    page.locator("#lattice > summary").click()
    expect(node).to_be_hidden()


def test_news_from_another_project_says_where_it_is_and_leads_there(page, visit, writer):
    talk(writer, "here", ["Sweep the floor."])
    visit(project="here")
    talk(writer, "there", ["The clay has come."])
    page.get_by_role("button", name="Show new events").click()
    expect(page.get_by_role("status")).to_contain_text("A new turn has come in there.")
    page.get_by_role("link", name="Go to it").click()
    expect(page.locator(".turn:focus")).to_contain_text("The clay has come.")


@pytest.mark.parametrize("width", [390, 1280])
def test_long_section_names_fit(page, visit, writer, width):
    writer.save_handoff(f"# Shelves\n## {'What became of the shelves, ' * 9}\nThey warped.", f"wide {width}")
    page.set_viewport_size({"width": width, "height": 800})
    visit(view="restore", project=f"wide {width}", message="warped")
    expect(page.get_by_role("complementary")).to_contain_text("What became")
    assert page.evaluate("() => document.documentElement.scrollWidth") <= width


def test_a_compaction_between_two_pages_has_its_divider(page, visit, writer):
    talk(writer, "pages", [f"Line {n}." for n in range(60)])
    with freeze_time(datetime.fromtimestamp(START / 1000 + 70, UTC)):
        writer.record_compaction("pages", "So far: lines.")
    last = writer.record_turn("pages", "user", "One more.", timestamp=START + 80_000)
    visit(view="segment", mark=f"t{last.position}")
    expect(page.locator(".turn")).to_have_count(1)
    expect(page.locator(".divider").get_by_role("link", name="Compaction")).to_be_visible()


def test_a_forgotten_project_leaves_the_picker(page, visit, writer):
    talk(writer, "secret", ["The gate code is 8642."])
    talk(writer, "kept", ["Open the gate."])
    visit()
    expect(page.get_by_label("Project")).to_contain_text("secret")
    writer.forget(project="secret")
    visit()
    expect(page.get_by_label("Project")).to_contain_text("kept")
    expect(page.get_by_label("Project")).not_to_contain_text("secret")


def test_every_time_is_in_the_servers_zone_which_is_named(page, visit, writer):
    writer.record_turn("z", "user", "Fire at night.", project="zone", timestamp="2026-03-02T22:30")
    writer.save_handoff("# Night firing\n## STATE\nHot.", "zone", timestamp="2026-03-02T23:00")
    visit(project="zone")
    expect(page.locator("#zone")).to_have_text("America/Los_Angeles")
    expect(page.locator(".rows > li")).to_contain_text(["2 Mar 2026, 23:00", "2 Mar 2026, 22:30"])
    page.get_by_label("Exact time").fill("2026-03-02T22:45")
    expect(page.locator(".rows > li")).to_have_count(1)
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuetext", "2 Mar 2026, 22:45")
