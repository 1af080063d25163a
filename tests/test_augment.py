import csv
import json
import random

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import ROOT
from test_table import INPUTS

import regvar
from regvar import RegvarError, pipeline
from regvar.augmentation import Plan, augment_table
from regvar.data.table import Columns, Table, read_table
from regvar.files import Journal
from regvar.text import fingerprint
from regvar.training.loop import Run

INTENTS = {
    "delivery": ["Where is my parcel?", "My parcel has not arrived.", "The delivery is very late.", "When is it sent?"],
    "refund": ["I want a refund.", "Please give me my money back.", "The refund has not come."],
    "login": ["I need help with my password."],
}


@pytest.fixture(scope="module")
def intents():
    return pd.DataFrame([(t, label) for label, texts in INTENTS.items() for t in texts], columns=["message", "intent"])


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def reasons(report):
    return {shortfall.row: shortfall.reason for shortfall in report.shortfalls}


def test_awkward_rows_are_kept_as_typed_and_each_shortfall_has_its_reason(run, tmp_path):
    texts = [
        "I don't think $4.50 is fair.",
        "Loved the 小笼包 🥟 at Café Zoë",
        'The "fresh" fish, 2/10\r\nThe soup was bad.',
        "10/10",
        "!!!",
        "",
        "Good.",
        "NA",
        "nice and " * 1500,
        "The room was nice. " * 3000,
        "good",
        "Das Essen war wirklich ausgezeichnet.",
        "The staff were wonderful.",
        "The staff were rude.",
    ]
    labels = ["negative", "Positive", "negative", *["positive"] * 9, "negative", ""]
    pd.DataFrame({"id": "007", "text": texts, "label": labels, "note": "null"}).to_csv(tmp_path / "in.csv", index=False)
    code, out = run("augment", tmp_path / "in.csv", "-o", tmp_path / "out.csv", "--n", 5, "--json")
    written, report = rows_of(tmp_path / "out.csv"), json.loads(out)
    sources, new = written[: len(texts)], written[len(texts) :]

    assert code == 0 and not report["fitted_guard"] and report["made"] == len(new)
    assert [(row["text"], row["label"], row["lambda"]) for row in sources] == [
        (*r, "") for r in zip(texts, labels, strict=True)
    ]
    assert [int(row["source_row"]) for row in sources] == list(range(1, len(texts) + 1))
    assert {(row["id"], row["note"]) for row in written} == {("007", "null")}
    made = {i: [row["text"] for row in new if row["source_row"] == str(i)] for i in range(1, len(texts) + 1)}
    assert all(row["label"] == labels[int(row["source_row"]) - 1] and row["lambda"] == "1.3" for row in new)
    assert all(made[i] for i in (1, 2, 3, 7))
    assert all("$4.50" in text and " ' " not in text for text in made[1])
    assert all("小笼包 🥟" in text and "Café Zoë" in text for text in made[2])
    assert len({fingerprint(row["text"]) for row in new} - set(map(fingerprint, texts))) == len(new)

    why = {shortfall["row"]: shortfall["reason"] for shortfall in report["shortfalls"]}
    assert set(why) == {i for i in made if len(made[i]) < 5}
    expected = {4: "no sentence", 5: "no sentence", 6: "empty", 9: "limit of 1,000", 10: "limit of 50,000"}
    expected |= {11: "repeats", 12: "not English", 13: "another label", 14: "no label"}
    assert all(cause in why[i] and not made[i] for i, cause in expected.items())


def test_a_long_review_among_short_rows_is_rewritten_sentence_by_sentence(model):
    review = " ".join(["The room was very clean.", "The staff were friendly.", "I like this hotel."] * 230)
    larger, _ = regvar.augment(pd.DataFrame({"text": ["Good.", review]}), n=1, model=model)
    assert larger.text[3] != review and larger.text[3].lower().count("staff") == 230


def test_a_seed_gives_the_same_file_and_leaves_global_state_alone(run, tmp_path):
    pd.read_csv(INPUTS / "clean.csv").replace({"positive": 1, "negative": 0}).to_csv(tmp_path / "in.csv", index=False)
    before = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    for name in ("a.csv", "b.csv"):
        _, out = run("augment", tmp_path / "in.csv", "-o", tmp_path / name, "--seed", 7, "--lam", 1.1, "--max-lam", 1.5)
    assert before == (random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist())
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    assert "A classifier fitted on this table" in out
    lams = pd.read_csv(tmp_path / "a.csv")["lambda"].dropna()
    assert lams.between(1.1, 1.5).all() and lams.nunique() > 2
    assert {file.name for file in tmp_path.iterdir()} == {"in.csv", "a.csv", "b.csv"}


def test_other_labels_get_a_guard_of_their_own_and_rare_ones_can_be_filled_up(model, intents):
    frame = intents.assign(intent=intents.intent.astype("category"), urgent=True).set_axis(list("abcdefgh"))
    larger, report = regvar.augment(frame, n=2, balance=True, model=model)
    assert report.fitted_guard and report.label_column == "intent"
    assert larger.intent.value_counts().to_dict() == {"delivery": 4, "refund": 4, "login": 3}
    assert "cannot fill up: login." in str(report)
    assert larger.dtypes[:3].tolist() == frame.dtypes.tolist() and len(frame.columns) == 3


def test_a_paraphrase_that_the_guard_gives_another_label_is_dropped(model):
    source = "The soup was good."
    first = model.paraphrase([source])[0][0].text
    guard = regvar.train([source, "The soup is good.", first, "An amazing broth."] * 2, list("aabb") * 2)
    assert [a.label for a in guard.analyze([source, first])] == ["a", "b"]
    assert first not in [paraphrase.text for paraphrase in guard.paraphrase([source], n=8)[0]]


def test_the_checkpoints_label_names_with_another_meaning_get_their_own_guard(model, examples):
    frame = pd.DataFrame({"text": examples.texts()[:6], "label": examples.labels()[:6]})
    frame["label"] = frame.label.map({"positive": "negative", "negative": "positive"})
    assert regvar.augment(frame, n=1, model=model)[1].fitted_guard


def test_extremes_only_leaves_the_bulk(model):
    texts = ["The food was absolutely disgusting!", "The food was okay."]
    assert [a.extreme for a in model.analyze(texts)] == [True, False]
    larger, report = regvar.augment(pd.DataFrame({"text": texts}), n=1, extremes_only=True, model=model)
    assert larger.source_row.tolist() == [1, 2, 1] and reasons(report) == {2: "it is not extreme"}


def test_a_tickets_ids_addresses_links_and_signature_survive(model):
    kept = ["Hello Support,\n", "#A-20931", "112-4471-09", "jo.b@example.com", "https://example.com/o?id=7"]
    signature = "\n\nKind regards,\nJo Brandt\nGreat Lamps Ltd"
    ticket = "{}My order {} is very late. The invoice {} is wrong. Please write to {}. I can't open {} either."
    larger, _ = regvar.augment(pd.DataFrame({"text": [ticket.format(*kept) + signature]}), model=model)
    assert len(larger) > 2
    assert all(text.endswith(signature) and all(text.count(part) == 1 for part in kept) for text in larger.text)


def test_an_interrupted_run_does_only_the_rest(model, examples, tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "REWRITE_CHARACTERS", 1)
    table, rewritten = Table("t", pd.DataFrame({"text": examples.texts()[:4]})), []
    whole = augment_table(table, Columns(), model, Plan(n=1), Run())

    def kill(stage, done, total, losses):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        augment_table(table, Columns(), model, Plan(n=1), Run(tmp_path / "state", kill))
    rewrite = model.rewrite
    monkeypatch.setattr(
        model, "rewrite", lambda requests, *rest: rewritten.append(requests) or rewrite(requests, *rest)
    )
    assert augment_table(table, Columns(), model, Plan(n=1), Run(tmp_path / "state")) == whole
    assert rewritten == [[(examples.texts()[3], 1.3)]]


def test_a_journal_drops_half_a_line_and_another_jobs_results(tmp_path):
    with Journal(tmp_path / "j", "job") as journal:
        journal.record(["a"])
    with (tmp_path / "j").open("a") as file:
        file.write('["b')
    with Journal(tmp_path / "j", "job") as journal:
        assert [journal.recall(), journal.recall()] == [["a"], None]
        journal.record(["c"])
    with Journal(tmp_path / "j", "job") as journal:
        assert [journal.recall(), journal.recall()] == [["a"], ["c"]]
    with Journal(tmp_path / "j", "other") as journal:
        assert journal.recall() is None


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"text,label\nWhere is it?,spam\nWho is it?,spam\n", [], 'Every row has the label "spam"'),
        (b"", [], "is empty"),
        ((ROOT / "docs/explore.png").read_bytes(), [], "not UTF-8"),
        (b"text,source_row\nGood.,1\n", [], 'already has the column "source_row"'),
        (b"text\nGood.\n", ["--balance"], "needs labels"),
        (b"text\nGood.\n", ["--lam", 21], "from 1 to 20"),
        (b"text\nGood.\n", ["--lam", 2, "--max-lam", 1.5], "backwards"),
        (b"text\nGood.\n", ["-o", "out.docx"], "ends in one of"),
        (b"text\nGood.\n", ["-o", "sub/../in.csv"], "is the input file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_augmented_gets_its_cause_named(run, tmp_path, monkeypatch, content, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sub").mkdir()
    (tmp_path / "in.csv").write_bytes(content)
    assert cause in run("augment", "in.csv", "-o", "out.csv", *options)[0]
    assert (tmp_path / "in.csv").read_bytes() == content and not (tmp_path / "out.csv").exists()


def test_python_is_told_its_own_options(model):
    with pytest.raises(RegvarError, match="Pass label_column"):
        regvar.augment(pd.DataFrame({"text": ["Good."], "intent": ["a"], "category": ["b"]}), model=model)


def test_parquet_keeps_its_types(run, tmp_path):
    frame = pd.DataFrame({"text": ["Great fries."], "id": np.int32([7]), "tags": [["a", "b"]]})
    frame.to_parquet(tmp_path / "in.parquet")
    assert run("augment", tmp_path / "in.parquet", "-o", tmp_path / "out.parquet", "--n", 1, "--unlabelled")[0] == 0
    larger = pd.read_parquet(tmp_path / "out.parquet")
    assert larger.id.dtype == np.int32 and larger.tags.map(list).tolist() == [["a", "b"]] * 2


def test_codes_are_exported_for_every_row(run, model, tmp_path):
    (tmp_path / "in.csv").write_text("id,text\n1,=Awful soup!\n2,\n")
    assert run("codes", tmp_path / "in.csv", "-o", tmp_path / "out.csv")[0] == 0
    (analysis,), (first, blank) = model.analyze(["=Awful soup!"]), read_table(tmp_path / "out.csv").rows
    assert first[:4] == ["1", "=Awful soup!", "negative", "extreme" if analysis.extreme else "bulk"]
    assert list(map(float, first[4:])) == pytest.approx([analysis.norm, *analysis.z], rel=1e-3)
    assert blank[0] == "2" and not any(blank[1:])
