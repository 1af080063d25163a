"""The rater's and the owner's pages, in a real browser."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect
from study_helpers import GOOD, SECRET, Person, Server, added, asked_for, local_store, post, small_study

from regvar.study import owner
from regvar.study.choices import Include
from regvar.study.design import Source, freeze
from regvar.study.export import rating_rows
from regvar.study.plan import Plan

KEYS = {"yes": "1", "no": "2", "positive": "3", "negative": "4", "neither": "5"}
MARKUP = "<img src=x onerror=alert(1)><b>x</b>"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    with Server(folder) as server:
        server.store = local_store(folder)
        yield server


@pytest.fixture
def tab(browser):
    """Opens tabs of one new visitor. A script error or a request to another host fails the test."""
    context, faults = browser.new_context(viewport={"width": 360, "height": 740}, has_touch=True), []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda sent: re.match("(blob:)?http://127.0.0.1", sent.url) or faults.append(sent.url))

    def open_tab(url):
        page = context.new_page()
        page.goto(url)
        return page

    yield open_tab
    context.close()
    assert not faults


def answer(page, values=GOOD):
    """By keyboard, and waits until the page has moved on."""
    expect(page.locator("#rating")).to_be_visible()
    place = page.locator("#place").inner_text()
    wanted = {"meaning": "yes"} if "Part 2" in place else asked_for(page.locator("#sentence").inner_text())
    for value in (wanted or values).values():
        page.keyboard.press(KEYS[value])
    page.keyboard.press("Enter")
    expect(page.locator("#rating:visible #place", has_text=place)).to_have_count(0)


def rows(site, study):
    return rating_rows(*owner.load(site.store, study.id), Include.all, real_ids=True)


def test_a_rater_completes_a_study_by_keyboard_and_no_response_names_a_method(site, tab):
    study = added(site.store, small_study(2, meaning=True, title="hydra against raw", completion_code="C0DE-42"))
    page, bodies = tab("about:blank"), []

    def record(route):
        response = route.fetch()
        bodies.append(f"{response.headers} {response.text()}")
        route.fulfill(response=response)

    page.route("**/*", record)
    page.goto(f"{site.url}rate?study={study.id}&PROLIFIC_PID=5f3a&STUDY_ID=1&SESSION_ID=2")
    page.get_by_role("button", name="I agree").press("Enter")
    answer(page)
    expect(page.locator("#status")).to_have_text("Saved")
    page.keyboard.press("Backspace")
    expect(page.get_by_role("radio", name="positive")).to_be_checked()
    answer(page, {"sentiment": "negative"})
    page.reload()
    expect(page.locator("#place")).to_have_text("Part 1 of 2 · 2 of 4")
    for _ in range(3):
        answer(page)
    page.keyboard.press("Enter")
    expect(page.locator("#original")).to_contain_text("was lovely")
    expect(page.locator("#back")).to_be_disabled()
    answer(page)
    assert not any("C0DE-42" in body for body in bodies)
    answer(page)
    page.reload()
    expect(page.locator("#code")).to_have_text("C0DE-42")

    assert len(bodies) > 12 and not re.search(r"hydra|\braw\b|item-\d|lambda", " ".join(bodies), re.IGNORECASE)
    found = [(row["rater_id"], row["sentiment"], row["meaning"]) for row in rows(site, study)]
    assert found == [("5f3a", "negative", "yes"), ("5f3a", "positive", "yes")]


def test_on_a_phone_a_failed_save_stays_on_screen_and_a_stale_tab_catches_up(site, tab):
    study = added(site.store, small_study())
    page = tab(f"{site.url}rate?study={study.id}")
    page.locator("#agree").tap()
    expect(page.locator("#sentence")).not_to_be_empty()
    stale = tab(page.url)
    expect(stale.locator("#sentence")).to_have_text(page.locator("#sentence").inner_text())

    page.route("**/save", lambda route: route.abort())
    for name in ("yes", "positive"):
        page.get_by_role("radio", name=name).tap()
    page.locator("#next").tap()
    expect(page.locator("#status")).to_contain_text("Not saved yet")
    expect(page.get_by_role("radio", name="positive")).to_be_checked()
    assert not rows(site, study) and page.evaluate("document.documentElement.scrollWidth") <= 360
    page.unroute("**/save")
    expect(page.locator("#status")).to_have_text("Saved")

    answer(stale, {"cohesion": "no", "sentiment": "neither"})
    expect(stale.locator("#problem")).to_contain_text("out of date")
    assert [row["sentiment"] for row in rows(site, study)] == ["positive"]


def test_markup_stays_text_for_the_rater_and_a_placeholder_or_a_full_study_is_explained(site, tab):
    plan = Plan(raters=1, ratings_per_item=1, consent=MARKUP)
    study = added(site.store, freeze(plan, [Source(MARKUP, "positive", 1.1)], {"raw": [f"={MARKUP}"]}))
    link = f"{site.url}rate?study={study.id}"
    page = tab(f"{link}&rater={quote(MARKUP)}")
    expect(page.locator("#consent-text")).to_have_text(MARKUP)
    page.locator("#agree").click()
    expect(page.locator("#sentence")).to_have_text(f"={MARKUP}")
    expect(page.locator("#identity")).to_contain_text(MARKUP)
    assert page.locator("img, b").count() == 0
    page.goto(f"{link}&PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}")
    expect(page.locator("#problem")).to_contain_text("placeholder")
    page.goto(f"{link}&rater=late")
    expect(page.locator("#headline")).to_have_text("This study is full")


def test_the_owner_signs_in_reads_the_report_exports_and_erases(site, tab):
    study = added(site.store, small_study(methods=["raw", MARKUP], title=MARKUP))
    page = tab(f"{site.url}study")
    for secret, shown in (("a guess", "not the owner's secret"), (SECRET, "None yet")):
        page.locator("#secret").fill(secret)
        page.keyboard.press("Enter")
        expect(page.get_by_text(shown)).to_be_visible()
    for name in ("ann", "bob"):
        Person(site.store, study, name).do("consent").rate()
    page.get_by_role("button", name="Refresh").click()
    expect(page.locator("section", has_text="Table 1a")).to_contain_text(f"{MARKUP}1.00 [")
    assert page.locator("img, b").count() == 0 and page.evaluate("document.documentElement.scrollWidth") <= 360
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 1 + 8

    page.on("dialog", lambda dialog: dialog.accept())
    page.locator("#rater").fill("bob")
    page.keyboard.press("Enter")
    expect(page.locator("#report")).to_contain_text("1 erased")
    page.locator("#new").click()
    page.locator("#file").set_input_files({"name": "s.csv", "mimeType": "text/csv", "buffer": b"text,label\nOk.,5"})
    page.get_by_role("button", name="Create the study").click()
    expect(page.locator("#create .error")).to_contain_text("The labels in s.csv")


def test_with_no_set_up_the_app_offers_a_demo_study_and_guards_the_owners_calls(server, tab):
    page = tab(f"{server}study")
    page.get_by_role("button", name="Start the demo").click()
    page.locator("#agree").click()
    answer(page)
    expect(page.locator("#status")).to_have_text("Saved")
    assert post(f"{server}api/study/owner/report", {"study": "demo"})[0] == 403
