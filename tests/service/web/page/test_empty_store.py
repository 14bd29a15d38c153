from playwright.sync_api import expect


def test_an_empty_store_says_how_to_begin_and_then_offers_what_arrives(page, visit, api):
    visit()
    expect(page.get_by_role("heading", level=1)).to_have_text("Nothing has been recorded yet")
    expect(page.get_by_text("continuity import")).to_be_visible()
    expect(page.get_by_role("slider")).to_be_hidden()

    api.post("/v1/turns", json={"session_id": "s", "role": "user", "content": "The very first words."})
    page.get_by_role("button", name="Show new events").click()
    expect(page.locator(".sessions .row-title a")).to_have_text("The very first words.")
    expect(page.get_by_role("slider")).to_be_visible()
