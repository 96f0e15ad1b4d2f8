"""All that a dispatcher and a crew can do. One browser acts, and another has to show it."""

import openpyxl
import pytest
from playwright.sync_api import expect
from served import SECRET, Served, meters

expect.set_options(timeout=20_000)


@pytest.fixture
def desk(tmp_path):
    with Served(meters(tmp_path), "--now", "8:05", "--iterations", 200, token=SECRET) as served:
        yield served


@pytest.fixture
def visit(browser, desk):
    """Each page has a browser's memory of its own. It must raise no error, and load nothing from elsewhere."""
    pages, faults = [], []

    def go_to(path=f"/#token={SECRET}", width=1400):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 900}))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: desk.url in sent.url or faults.append(sent.url))
        page.goto(desk.url + path)
        return page

    yield go_to
    for page in pages:
        page.close()
    assert not faults


def row(page, job):
    return page.locator(f"#jobs [data-key='{job}']")


def press(page, text):
    page.get_by_role("button", name=text, exact=True).first.click()


def on_the_card(page, job, button):
    row(page, job).get_by_role("button").click()
    page.locator("#details").get_by_role("button", name=button, exact=True).click()


def agree(page, expected):
    if page.locator("#fields > *").count():
        press(page, "Preview")
    expect(page.locator("#forecast")).to_contain_text(expected)
    press(page, "Agree")
    expect(page.locator("#dialog")).to_be_hidden()


def record(page):
    press(page, "Record")
    expect(page.locator("#dialog")).to_be_hidden()


def undo(page, words):
    page.locator("#news li:not(.undone)", has_text=words).first.get_by_text("Undo").click()


def test_a_dispatcher_adds_edits_pins_hands_over_and_cancels_jobs_and_undoes_that(visit, desk):
    mine, other = visit(), visit(width=390)
    expect(row(other, "J3")).to_contain_text("<b>Flat 3</b>")
    assert other.evaluate("document.documentElement.scrollWidth") <= 390
    press(mine, "Add a task")
    entered = {"Name": "J7", "Place": "53.565, 8.61", "Duration": "20", "Latest start": "nine", "Phone": "0471 007"}
    for label, text in entered.items():
        mine.locator("#fields").get_by_label(label).fill(text)
    press(mine, "Preview")
    expect(mine.locator("#problem")).to_contain_text('"nine" is no time')
    mine.get_by_label("Latest start").fill("1200")
    press(mine, "Preview")
    expect(mine.locator("#forecast")).to_contain_text("J7: new: west at")
    assert "J7" not in desk.get("state")["open"]
    press(mine, "Agree")
    expect(row(other, "J7")).to_contain_text("west")
    expect(other.locator("#calls")).to_contain_text("Phone: 0471 007")

    on_the_card(mine, "J6", "Edit")
    mine.get_by_label("Earliest start").fill("2:30")
    mine.get_by_label("Phone").fill("0471 600")
    agree(mine, "J6: now east/2 at 14:30; was east/2 at 13:00")
    expect(other.locator("#calls li", has_text="J6")).to_contain_text("Customer: Flat 6 \u00b7 Phone: 0471 600")
    expect(row(other, "J6")).to_contain_text("14:30was 13:00")
    on_the_card(mine, "J3", "Hand to")
    mine.get_by_label("east/2").check()
    agree(mine, "more travel")
    expect(row(other, "J3")).to_contain_text("east/2pinned")
    on_the_card(mine, "J3", "Unpin")
    agree(mine, "")
    expect(row(other, "J3")).not_to_contain_text("pinned")
    on_the_card(mine, "J2", "Pin")
    mine.get_by_label("Fixed start").fill("10:45")
    agree(mine, "J2: now west at 10:45")
    on_the_card(mine, "J5", "Cancel task")
    agree(mine, "J5: cancelled")
    expect(row(other, "J5")).to_have_count(0)
    other.locator("#calls li", has_text="it is cancelled").get_by_text("Told", exact=True).click()
    expect(mine.locator("#calls li", has_text="J5")).to_have_count(0)

    for words in ("J5 was cancelled", "J2 was edited", "J6 was edited", "J7 was added"):
        undo(other, words)
        expect(mine.locator("#news .undone", has_text=words)).to_have_count(1)
    expect(mine.locator("#calls")).to_contain_text("J5 was told that nobody would come")
    expect(row(mine, "J7")).to_have_count(0)
    expect(row(mine, "J6")).not_to_contain_text("14:30")


def test_a_dispatcher_records_work_rings_customers_and_closes_the_day_through_a_restart(visit, desk, tmp_path):
    mine, other = visit(), visit("/")
    other.get_by_label("Token").fill(SECRET)
    press(other, "Sign in")
    on_the_card(mine, "J1", "Started")
    mine.get_by_label("Expected to end").fill("9:50")
    record(mine)
    expect(other.locator("#robots")).to_contain_text("working J1")
    on_the_card(mine, "J4", "Not home")
    mine.get_by_label("Try again from").fill("9:30")
    record(mine)
    call = other.locator("#calls li", has_text="J4")
    expect(call).to_contain_text("Tell them: 09:30Customer: Flat 4 \u00b7 Phone: 0471 004")
    call.get_by_text("Told", exact=True).click()
    expect(mine.locator("#calls li", has_text="J4")).to_have_count(0)

    for subject, words in (("charger yard", "'yard' is out"), ("robot east/2", "'east/2' is out")):
        press(mine, "Take out of service")
        mine.get_by_label("What").select_option(label=subject)
        agree(mine, "")
        alert = other.locator("#alerts li", has_text=words).filter(has_text="Back in service")
        expect(alert).to_have_count(1)
        if subject.startswith("robot"):
            desk.__exit__()
            expect(other.locator("#lost")).to_contain_text("The server is lost")
            desk.__enter__()
            expect(other.locator("#lost")).to_be_hidden()
        alert.get_by_text("Back in service").click()
        expect(mine.locator("#alerts li", has_text=words)).to_have_count(0)
    assert [call["told"] for call in desk.get("board")["calls"] if call["task"] == "J4"] in ([], [570])

    on_the_card(mine, "J1", "Finished")
    record(mine)
    expect(other.locator("#counts")).to_contain_text("1 done")
    mine.locator("#toast").get_by_text("Undo").click()
    expect(other.locator("#counts")).to_contain_text("0 done1 under way")
    mine.keyboard.press("Escape")
    expect(mine.locator("#details")).to_be_hidden()
    for button, sheet in (("Close the day", "Tomorrow"), ("Save the plan", "west")):
        with mine.expect_download() as download:
            press(mine, button)
        download.value.save_as(tmp_path / "saved.xlsx")
        assert sheet in openpyxl.load_workbook(tmp_path / "saved.xlsx").sheetnames


def test_a_crew_works_through_its_stops_on_a_phone(visit, desk):
    board = visit()
    board.locator("#robots").get_by_text("east/2").click()
    press(board, "The crew's page")
    phone = visit(board.locator("#toast a").inner_text().removeprefix(desk.url), width=390)
    first, robots = phone.locator("#stops li").first, board.locator("#robots")

    def tap(text):
        phone.wait_for_function("() => !isSending")
        press(phone, text)

    expect(first).to_contain_text("Window 08:00 to 10:00")
    assert first.get_by_text("Navigate").get_attribute("href").endswith("53.69,8.78")
    assert phone.get_by_text("Started").bounding_box()["height"] >= 56
    tap("Delayed")
    tap("20 min")
    expect(board.locator("#alerts")).to_contain_text("'east/2' is out until 08:2")
    tap("Going on")
    tap("Started")
    expect(robots).to_contain_text("working J4")
    tap("Delayed")
    tap("60 min")
    expect(first).to_contain_text("Expected to end 09:3")
    desk.restart()
    expect(phone.locator("#lost")).to_be_hidden()
    tap("Finished")
    expect(board.locator("#counts")).to_contain_text("1 done")
    expect(first).to_contain_text("J5")
    tap("Undo")
    expect(first).to_contain_text("Now \u00b7 J4")
    tap("Not home")
    expect(board.locator("#news")).to_contain_text("J4 was broken off, or nobody was home")
    expect(robots).not_to_contain_text("working")


def test_goods_whose_delivery_is_cancelled_get_a_new_one(visit, desk):
    pickup = {"name": "get", "position": [53.56, 8.6], "duration": 1, "pickup": 1}
    drop = {"name": "put", "position": [53.57, 8.6], "duration": 1, "delivers": "get"}
    desk.send({"event": "added", "task": pickup}, {"event": "added", "task": drop})
    desk.send({"event": "finished", "task": "get", "robots": ["west"]}, {"event": "cancelled", "task": "put"})
    page = visit()
    press(page, "Deliver them")
    page.locator("#fields").get_by_label("Place").fill("53.58, 8.6")
    agree(page, "new: west at")
    expect(page.locator("#alerts li", has_text="on board")).to_have_count(0)
