"""`regvar study`, with the real model."""

import hashlib
import json
from pathlib import Path

import pandas as pd
import pytest
from study_helpers import SETTINGS, Person

import regvar
from regvar.cli import main
from regvar.files import bundled
from regvar.study import owner
from regvar.study.inputs import read_candidates
from regvar.study.plan import LAMBDAS
from regvar.study.settings import open_store, study_folder

REVIEWS = """text,label
The soup was absolutely wonderful.,1
The room was disgusting.,0
I love this phone!,1
I love this phone,1
The train leaves at noon.,1
10/10,1
"""
RIVAL = """source,output
the soup was absolutely wonderful,The soup was ABSOLUTELY [bold] fine .
The room was disgusting.,
"""


@pytest.fixture
def study_command(model, tmp_path, monkeypatch, capsys):
    for name in SETTINGS:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("REGVAR_STUDY_DIR", str(tmp_path / "studies"))
    monkeypatch.setattr(regvar, "load", lambda checkpoint: model)  # the same model, not loaded again
    monkeypatch.chdir(tmp_path)

    def command(line):
        with pytest.raises(SystemExit) as stop:
            main(["study", *line.split()])
        return stop.value.code or capsys.readouterr().out

    return command


def test_a_researcher_creates_reports_exports_and_erases(study_command, model, tmp_path):
    assert "no studies yet" in study_command("report") and not (tmp_path / "studies").exists()
    for name, content in {"reviews.csv": REVIEWS, "rival.csv": RIVAL, "consent.txt": "Ask Zoë."}.items():
        (tmp_path / name).write_text(content, "utf-8")
    create = "create reviews.csv --outputs rival.csv --consent consent.txt --raters 3 --ratings-per-item 1 --seed 7"
    printed = study_command(create)
    store = open_store()
    (study,) = owner.studies(store)
    assert f"/rate?study={study.id}" in printed and "rival 1/3" in printed and "1 repeated, 1 without words" in printed
    weights = b"".join(map(Path.read_bytes, sorted(bundled("checkpoints").glob("[hos]*.safetensors"))))
    assert study.provenance["checkpoint"] == hashlib.sha256(weights).hexdigest()
    assert all(analysis.extreme for analysis in model.analyze(source.text for source in study.sources))
    assert {source.lam for source in study.sources} <= set(LAMBDAS) and study.plan.consent == "Ask Zoë."
    item = next(item for item in study.items.values() if item.method == "hydra")
    source = study.sources[item.source]
    assert item.output == model.paraphrase([source.text], source.lam, seed=7)[0][0].text
    assert "None yet" in study_command("report") and "no ratings" in study_command("export -o out.csv")

    for name in ("ann", "bob", "cat"):
        Person(store, study, name).do("consent").rate()
    assert "Paired differences" in study_command("report")
    assert json.loads(study_command("report --json"))["progress"]["items_complete"] == len(study.items)
    study_command("export -o items.csv --table items")
    assert pd.read_csv("items.csv").groupby("method")["lambda"].count().to_dict() == {"hydra": 3, "raw": 0, "rival": 0}
    study_command("erase --rater bob --yes")
    study_command("export -o out.jsonl --real-ids")
    assert set(pd.read_json("out.jsonl", lines=True).rater_id) == {"ann", "cat"}


def test_the_same_seed_draws_the_same_sources_and_several_studies_need_an_id(study_command):
    for seed in (1, 1, 2):
        study_command(f"create --method raw --sources 12 --all-sentences --seed {seed}")
    third, second, first = owner.studies(open_store())
    assert (
        first.sources == second.sources != third.sources and first.plan.completion_code != second.plan.completion_code
    )
    assert all(study.id in study_command("report") for study in (first, second, third))


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Positive ", "NEG", "neutral"], ["positive", "negative"]),
        (["1.0", "0", ""], ["positive", "negative"]),
        (["1", "-1", "0"], ["positive", "negative"]),
    ],
)
def test_labels_are_read_as_people_write_them(tmp_path, labels, expected):
    (file := tmp_path / "in.csv").write_text("text,label\n" + "".join(f"Row {n}.,{x}\n" for n, x in enumerate(labels)))
    assert list(read_candidates(file, None, None).labels.values()) == expected


def test_studies_are_kept_in_the_users_data_folder_by_default(tmp_path, monkeypatch):
    monkeypatch.delenv("REGVAR_STUDY_DIR", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert study_folder() == tmp_path / "regvar" / "studies"
