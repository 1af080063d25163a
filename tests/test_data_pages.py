import time
import zipfile

import httpx
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect
from starlette.exceptions import HTTPException

import regvar
from regvar.web import workspaces
from regvar.web.background import AT_ONCE, MAX_WAITING, Background, Task

MARKUP = "<img src=x onerror=alert(1)> was a very good film."


def saved(page, name, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=name, exact=True).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


@pytest.fixture
def api(server):
    """Uploads a file, and returns a client that holds its key."""
    with httpx.Client(base_url=f"{server}api", timeout=60) as client:

        def upload(content, name="file.csv"):
            reply = client.post("/data", params={"name": name}, content=content)
            client.headers["X-Regvar-Key"] = reply.json().get("key", "")
            return client, reply

        yield upload


def test_a_spreadsheet_is_trained_on_augmented_and_downloaded_by_its_owner_alone(visit, server, examples, tmp_path):
    frame = pd.DataFrame({"Review": examples.texts(), "Category": examples.labels("topic"), "Formula": "'=1+1"})
    frame = frame[frame.Category.isin(["film", "food"])].groupby("Category").head(20).reset_index(drop=True)
    frame.loc[:1, ["Review", "Category"]] = [[MARKUP, "film"], ["The pizza and the pasta were tasty.", "film"]]
    frame.to_excel(tmp_path / "reviews.xlsx", index=False, startrow=2)

    page = visit(f"{server}train")
    page.locator("#file").set_input_files(tmp_path / "reviews.xlsx")
    expect(page.locator("#file-facts")).to_contain_text("reviews.xlsx has 40 rows")
    expect(page.locator("#preview")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator("#losses .series")).to_have_count(4)
    assert httpx.post(f"{server}api/explore/read", json={"sentence": "Awful."}).json()["label"] == "negative"
    page.reload()
    expect(page.locator("#accuracy")).to_contain_text("Plain MLP")
    expect(page.locator("#suspects")).to_contain_text("The pizza and the pasta were tasty.")
    zipfile.ZipFile(saved(page, "Download the model", tmp_path)).extractall(tmp_path)
    assert regvar.load(tmp_path / "model").labels == ["film", "food"]
    page.get_by_role("button", name="Export codes").click()
    assert set(pd.read_excel(saved(page, "Download the codes", tmp_path), engine="openpyxl").label) == {"film", "food"}

    page.get_by_role("link", name="Explore it on the sphere").click()
    page.locator("#sentence").fill("The soup was very tasty.")
    expect(page.locator("#paraphrases .text").first).to_contain_text("soup", ignore_case=True)
    expect(page.locator("#verdict .label")).to_have_text("food")

    page.get_by_role("link", name="Augment").click()
    page.get_by_label("New rows for each row").fill("1")
    page.get_by_role("button", name="Augment", exact=True).click()
    expect(page.locator("#summary")).to_contain_text('fitted on this table guarded the labels in "Category"')
    expect(page.locator("#review mark").first).to_be_visible()
    dropped, kept = (page.locator("#review label span").nth(i).inner_text() for i in (2, 3))
    with page.expect_response("**/review/2"):
        page.locator("#review input").nth(2).uncheck()

    again = visit(page.url)  # the private link, in a browser that has nothing else
    expect(again.get_by_label("New rows for each row")).to_have_value("1")
    expect(again.locator("#review input").nth(2)).not_to_be_checked()
    header, *rows = openpyxl.load_workbook(saved(again, "Download", tmp_path)).active.values
    assert header == ("Review", "Category", "Formula", "source_row", "lambda")
    assert [row[:3] for row in rows[:40]] == list(frame.itertuples(index=False, name=None))
    assert kept in [row[0] for row in rows[40:]] and dropped not in [row[0] for row in rows[40:]]

    stranger = visit(f"{server}augment")
    expect(stranger.locator("#drop")).to_be_visible()
    guess = page.url.partition("key=")[2][:-4] + "AAAA"
    paths = ["data", "data/review", "data/augmented.csv", "data/codes.csv", "data/model.zip", "data/report.json"]
    for path in (*paths, "explore/opening"):
        for headers in ({}, {"X-Regvar-Key": guess}):
            assert stranger.request.get(f"{server}api/{path}", headers=headers).status in (404, 410)
    assert "reviews.xlsx" not in stranger.request.get(f"{server}config").text()

    page.get_by_role("button", name="Delete, and start again").click()
    expect(page.locator("#drop")).to_be_visible()
    again.reload()
    expect(again.locator("#file-error")).to_contain_text("was deleted")


def test_the_page_asks_for_a_column_cancels_a_job_and_names_a_failure(visit, server, tmp_path):
    (tmp_path / "f.csv").write_text("text,team,tier\n" + "".join(f"Order {i} is late.,a,{i % 2}\n" for i in range(300)))
    page = visit(f"{server}augment", viewport={"width": 390, "height": 700})
    page.locator("#file").set_input_files(tmp_path / "f.csv")
    page.get_by_role("button", name="Augment", exact=True).click()
    expect(page.locator("#augment-status")).to_contain_text("Choose the label column")
    page.get_by_label("Label column").select_option(label="tier")
    page.get_by_role("button", name="Does it help?").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#evaluate-status")).to_have_text("Cancelled.")
    page.get_by_label("Label column").select_option(label="team")
    page.get_by_role("button", name="Augment", exact=True).click()
    expect(page.locator("#augment-status")).to_contain_text('Add rows with other labels, or choose "No labels"')
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize(("age", "said"), [(7 * 3600, "expired after 6 hours"), (3 * 3600, "has restarted")])
def test_an_old_link_says_what_is_gone(visit, server, age, said):
    page = visit(f"{server}train#key={int(1000 * (time.time() - age))}.abc")
    expect(page.locator("#file-error")).to_contain_text(f"{said}")
    expect(page.locator("#file-error")).to_contain_text("file, choices, model and results are gone")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\x89PNG\x00", "not UTF-8"),
        (b"a" * 20_000_001, "20 MB"),
        (b"Hi.\n" * 50_001, "50,000 rows"),
    ],
    ids=["empty", "picture", "bytes", "rows"],
)
def test_a_bad_upload_gets_its_cause_named(api, content, cause):
    _, reply = api(content, "../../f.csv")
    assert reply.is_client_error and cause in reply.json()["error"]


def test_a_visitor_can_set_nothing_but_the_listed_choices(api):
    client, _ = api(b"text\nGood.\n")
    assert "checkpoint" not in client.put("/data/choices", json={"checkpoint": "/etc", "n": 2}).json()
    assert "n:" in client.put("/data/choices", json={"n": 21}).json()["error"]
    assert client.get("/data").json()["choices"]["n"] == 2


def test_files_are_deleted_when_their_time_is_up_even_after_a_crash(tmp_path, monkeypatch):
    monkeypatch.setattr(workspaces.tempfile, "tempdir", str(tmp_path))
    crashed, running = workspaces.Workspaces(), workspaces.Workspaces()
    crashed.create("a.csv", b"text\nGood.\n")
    key = running.create("b.csv", b"text\nGood.\n").key
    running.sweep()
    assert len(list(tmp_path.iterdir())) == 2
    later = time.time() + 3600 * workspaces.LIFETIME_HOURS + 200
    monkeypatch.setattr(workspaces.time, "time", lambda: later)
    running.sweep()
    assert not list(tmp_path.iterdir())
    with pytest.raises(HTTPException, match="expired"):
        running.get(key)


def wait_for_file(path, progress):
    while not path.exists():
        time.sleep(0.02)
    return path.name


def test_jobs_take_turns_and_a_full_queue_refuses(tmp_path):
    background = Background()
    tasks = [background.start(Task(wait_for_file, tmp_path / str(i))) for i in range(AT_ONCE + MAX_WAITING)]
    assert [background.ahead(task) for task in tasks[:4]] == [0, 0, 1, 2]
    with pytest.raises(HTTPException, match="waiting already"):
        background.start(Task(wait_for_file, tmp_path))
    (tmp_path / "2").touch()
    for task in (*tasks[3:], tasks[0]):
        task.cancel()
    assert tasks[2].ended.wait(60) and (tasks[2].result, tasks[1].active) == ("2", True)
    tasks[1].cancel()
