"""What a user does in the app, in Playwright's terms."""

from playwright.sync_api import expect


def settle(page):
    """Wait until the app has answered, and fail on a traceback."""
    quiet = 0
    while quiet < 3:
        page.wait_for_timeout(60)
        expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        quiet = quiet + 1 if page.locator("h1").count() or page.get_by_test_id("stAlert").count() else quiet + 0.02
    failures = page.get_by_test_id("stException").all_inner_texts()
    assert not failures, failures


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=role != "button").filter(visible=True).first.click()
    settle(page)


def choose(page, label, option, typed=None):
    box = page.get_by_role("combobox", name=label).first
    box.click()
    box.fill(option if typed is None else typed)
    page.get_by_role("option", name=option).first.click()
    page.locator("h1").click()  # closes the list
    settle(page)


def write(page, label, text):
    box = page.get_by_role("textbox", name=label, exact=True)
    box.fill(text)
    box.blur()
    settle(page)


def cells(page, table=0):
    """A table is drawn on a canvas. This is the copy of its visible cells that screen readers get."""
    found = page.get_by_test_id("stDataFrame").nth(table)
    found.scroll_into_view_if_needed()
    expect(found.locator("tbody td").first).to_be_attached()
    page.wait_for_timeout(250)
    return [row.locator("td").all_text_contents() for row in found.locator("tbody tr").all()]
