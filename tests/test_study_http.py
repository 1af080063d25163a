"""The study's routes: who may call them, what they leak, and what survives a kill."""

import base64
import csv
import io
import json
import re
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from study_helpers import (
    BAD,
    GOOD,
    SECRET,
    SETTINGS,
    Person,
    Server,
    WebPerson,
    added,
    local_store,
    no_model,
    small_study,
)

from regvar.study import owner
from regvar.study.design import Source, freeze
from regvar.study.plan import Plan
from regvar.web.study import routes

OWNER = {"X-Owner-Secret": quote(SECRET)}
PUBLIC = {"/study", "/rate", *(f"/api/study/{name}" for name in ("status", "demo", "open", "consent", "save", "lock"))}


@pytest.fixture
def serve(tmp_path, monkeypatch):
    def client(model=no_model, **environment):
        own = {"REGVAR_STUDY_DIR": str(tmp_path / "studies"), "REGVAR_OWNER_SECRET": SECRET}
        for name, value in (dict.fromkeys(SETTINGS, "") | own | environment).items():
            monkeypatch.setenv(name, value)
        return TestClient(FastAPI(routes=routes(model), openapi_url=None))

    return client


@pytest.fixture
def store(tmp_path):
    return local_store(tmp_path / "studies")


def upload(name, content):
    return {"name": name, "data": base64.b64encode(content.encode()).decode()}


def owners_paths(client):
    paths = {route.path for route in client.app.routes} - PUBLIC
    assert len(paths) == 5
    return paths


def test_every_acknowledged_rating_of_50_raters_survives_three_kills_exactly_once(store, tmp_path):
    study = added(store, small_study(50, raters=50, ratings_per_item=5))
    saves = threading.Semaphore(0)

    def rate(number):
        person, confirmed = WebPerson(server, study, f"rater {number}").do("consent"), {}
        for n, step in enumerate(person.steps):
            confirmed[number, step["text"]] = values = (GOOD, BAD)[(n + number) % 2]
            person.save(step, values)  # it is sent until confirmed, and never again
            saves.release()
        return confirmed, person.repeats

    with Server(tmp_path / "studies") as server, ThreadPoolExecutor(50) as people:
        running = [people.submit(rate, number) for number in range(50)]
        for _ in range(3):
            assert all(saves.acquire(timeout=60) for _ in range(120))
            server.kill()
            server.start()
        outcomes = [future.result() for future in running]

    texts = {name: shown.text for name, shown in (study.items | study.checks).items()}
    stored = [
        ((int(rater.id.split()[1]), texts[step.removeprefix("1/")]), answer)
        for rater in owner.load(store, None)[1]
        for step, answer in rater.answers.items()
    ]
    assert len(stored) == 600 and {answer.revision for _, answer in stored} == {1}
    assert {key: answer.values for key, answer in stored} == {k: v for got, _ in outcomes for k, v in got.items()}
    assert sum(repeats for _, repeats in outcomes) >= 3  # the kills did cut calls short
    with closing(sqlite3.connect(store.database.path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert "127.0.0.1" not in "".join(connection.iterdump())


@pytest.mark.parametrize("headers", [{}, {"X-Owner-Secret": ""}, {"X-Owner-Secret": "%ff guess"}])
def test_each_owners_call_is_refused_without_the_secret(serve, store, headers):
    study, client = added(store, small_study()), serve()
    Person(store, study, "ann").do("consent").rate(1)
    before = owner.load(store, None)
    for path in owners_paths(client):
        reply = client.post(path, json={"study": study.id, "rater": "ann"}, headers=headers)
        assert (reply.status_code, list(reply.json())) == (403, ["error"])
    assert owner.load(store, None) == before


def test_with_no_secret_a_local_run_prints_one_and_a_space_turns_the_owner_off(serve, capsys):
    local = serve(REGVAR_OWNER_SECRET="")
    printed = capsys.readouterr().out.split()[-1]
    assert local.post("/api/study/owner/studies", headers={"X-Owner-Secret": printed}).status_code == 200
    space = serve(REGVAR_OWNER_SECRET=" ", SPACE_ID="lab/regvar", REGVAR_BUCKET="lab/ratings")
    assert not capsys.readouterr().out
    for path in owners_paths(space):
        reply = space.post(path, json={}, headers={"X-Owner-Secret": ""})
        assert reply.status_code == 403 and "REGVAR_OWNER_SECRET" in reply.text


def test_a_space_without_a_bucket_takes_no_ratings_and_says_how_to_add_one(serve, store):
    study, client = added(store, small_study()), serve(SPACE_ID="lab/regvar")
    assert "REGVAR_BUCKET" in client.get("/api/study/status").json()["storage_problem"]
    for action in ("demo", "open", "consent", "owner/create"):
        reply = client.post(f"/api/study/{action}", json={"study": study.id, "rater": "ann"}, headers=OWNER)
        assert reply.status_code == 400 and "private Storage Bucket" in reply.text
    assert not owner.load(store, None)[1]


def test_visitors_and_bad_requests_create_no_folder(serve, tmp_path):
    client = serve()
    assert client.get("/study").status_code == client.get("/rate").status_code == 200
    assert client.post("/api/study/open", json={"study": "guess", "rater": "ann"}).status_code == 409
    assert client.post("/api/study/save", json={"study": []}).status_code == 400
    assert client.post("/api/study/owner/studies", headers=OWNER).json()["studies"] == []
    assert not (tmp_path / "studies").exists()


def test_formulas_and_markup_stay_text_in_an_export_and_ids_are_hidden_by_default(serve, store):
    text, name = '=HYPERLINK("x") <b>good</b>', "=1+1<img src=x>'; DROP TABLE raters"
    study = added(store, freeze(Plan(raters=1, ratings_per_item=1), [Source(text, "positive", 1.1)], {"raw": [text]}))
    Person(store, study, name).do("consent").rate()
    client = serve()

    def export(**options):
        return client.post("/api/study/owner/export", json={"study": study.id} | options, headers=OWNER).text

    assert not any("DROP" in export(table=table) for table in ("ratings", "raters", "items"))
    (row,) = csv.DictReader(io.StringIO(export(real_ids=True)))
    assert (row["rater_id"], row["output"], row["part1_seconds"]) == (f"'{name}", f"'{text}", "1.5")
    line = json.loads(export(real_ids=True, format="jsonl"))
    assert (line["rater_id"], line["output"]) == (name, text) and "grammatical" in line["cohesion_wording"]
    assert re.fullmatch("r[0-9a-f]{16}", line["rater"])


@pytest.mark.parametrize(
    ("creation", "message"),
    [
        ({"plan": {"raters": 5}}, "need 6 raters"),
        ({"plan": {"checks": 1}}, "between 2 and 4"),
        ({"plan": {"sources": 1000}}, "past the limit of 200"),
        ({"plan": {"methods": []}}, "0 methods"),
        ({"plan": {"methods": ["gpt"]}}, "choose from raw, hydra"),
        ({"plan": {"consent": " "}}, "consent text"),
        ({"file": ("../stars.csv", "text,label\nFine.,1\nGreat.,5")}, "stars.csv must be positive and negative"),
        ({"file": ("blank.csv", "text,label\n10/10,1\nFine.,neutral")}, "No row of blank.csv"),
        ({"outputs": [("hydra.csv", "source,output\nA.,B.")]}, "Two methods are named"),
        ({"outputs": [("eda.csv", "source,other\nA.,B.")]}, "eda.csv lacks"),
    ],
)
def test_a_study_that_cannot_work_is_refused_before_the_model_is_loaded(serve, tmp_path, creation, message):
    files = {"file": upload(*creation["file"])} if "file" in creation else {}
    body = creation | files | {"outputs": [upload(*file) for file in creation.get("outputs", [])]}
    reply = serve().post("/api/study/owner/create", json=body, headers=OWNER)
    assert reply.status_code == 400 and message in reply.json()["error"]
    assert not (tmp_path / "studies").exists()


def test_the_owner_creates_a_study_from_uploads_and_it_shows_no_result(serve, store, model):
    client = serve(lambda: model)
    creation = {
        "plan": {"methods": ["raw"], "raters": 2, "ratings_per_item": 1, "extremes_only": False},
        "file": upload("mine.txt", "The soup was wonderful.\nThe room was disgusting."),
        "outputs": [upload("rival.csv", "source,output\nThe room was disgusting.,The room was vile.")],
    }
    created = client.post("/api/study/owner/create", json=creation, headers=OWNER).json()
    figures = client.post("/api/study/owner/report", json=created, headers=OWNER).json()["figures"]
    assert (figures["covered"], figures["results"]) == ({"raw": 2, "rival": 1}, None)
    assert "model's verdicts" in figures["notes"][-1]
    assert {source.label for source in owner.load(store, None)[0].sources} == {"positive", "negative"}


def test_the_routes_and_commands_import_nothing_heavy():
    heavy = "{'torch', 'transformers', 'gradio', 'pandas', 'scipy', 'huggingface_hub'}"
    script = f"import sys, regvar.web.study, regvar.cli.study; sys.exit(str({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.strip() == "set()"
