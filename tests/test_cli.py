import json

import pandas as pd
from test_table import INPUTS

import regvar
from regvar.data.sentiment import KOTZIAS
from regvar.files import sha256


def test_analyze_prints_one_json_line_for_each_row(run):
    code, out = run("analyze", INPUTS / "titled.csv")
    rows = [json.loads(line) for line in out.splitlines()]
    assert code == 0 and len(rows) == 6
    assert list(rows[0]) == ["text", "norm", "extreme", "label", "probability"]
    assert [row["label"] for row in rows] == pd.read_csv(INPUTS / "clean.csv").label.tolist()


def test_analyze_keeps_a_line_for_a_row_that_it_cannot_read(run, tmp_path):
    (tmp_path / "f.csv").write_text(f"id,body\n1,\n2,{'a ' * 30_000}\n3,Lovely!\n")
    _, out = run("analyze", tmp_path / "f.csv", "--text-column", "body", "--label-column", "id")
    blank, long, good = map(json.loads, out.splitlines())
    assert (blank["label"], blank["note"]) == (None, "the text is empty")
    assert long["norm"] is None and "limit of 50,000" in long["note"]
    assert (good["label"], good["given_label"]) == ("positive", "3")


def test_the_examples_are_the_default_input_and_say_what_they_are(run, examples):
    assert len(run("analyze")[1].splitlines()) == len(set(examples.texts())) >= 600
    assert set(examples.labels("origin")) == {"model-written, model-labelled"}


def test_an_error_is_one_line(run, tmp_path):
    code, out = run("analyze", tmp_path / "absent.csv")
    assert code == f"regvar: Cannot read {tmp_path / 'absent.csv'}: No such file or directory." and not out


def test_train_orthrus_writes_a_checkpoint_that_names_its_data(run, tmp_path, tiny_encoder):
    code, out = run(
        "train", "orthrus", INPUTS / "titled.csv", "-o", tmp_path, "--backbone", tiny_encoder, "--epochs", 2
    )
    assert code == 0 and "Held-out accuracy" in out
    assert {file.name for file in tmp_path.iterdir()} == {"config.json", "orthrus.safetensors", "sphere.safetensors"}
    trained = regvar.load(tmp_path)
    assert [label.lower() for label in trained.labels] == ["negative", "positive"]
    assert trained.checkpoint.training["orthrus"]["files"] == {"titled.csv": sha256(INPUTS / "titled.csv")}


def test_evaluate_measures_the_shipped_checkpoint(run, tmp_path, examples):
    ratings = pd.DataFrame({"text": examples.texts(), "rating": [-r for r in examples.numbers("strength")]})
    ratings.head(100).to_csv(tmp_path / "ratings.csv")
    _, out = run("evaluate", "--json", "--ratings", tmp_path / "ratings.csv", "--sources", 6, "--lam", 1.3)
    report = json.loads(out)
    accuracy, paraphrases = report["accuracy"], report["paraphrases, λ = 1.3"]
    assert accuracy["extreme"]["n"] + accuracy["bulk"]["n"] == accuracy["all"]["n"] == len(examples.rows)
    assert accuracy["extreme"]["value"] > accuracy["bulk"]["value"] > 0.85
    assert report["strength"]["spearman"]["value"] > 0.5
    assert report["dilation"]["extremes_that_change_label"]["value"] == 0
    low, high = report["tail"]["hill_alpha"]["prior"]
    assert low < 0.95 < high
    assert report["no sentiment"]["no_verdict"]["value"] >= 0.9 and report["no sentiment"]["extreme"]["value"] <= 0.05
    assert paraphrases["copies"]["value"] == 0
    assert min(paraphrases[name]["value"] for name in ("covered", "label_kept", "meaning_kept")) >= 0.5


def test_evaluate_prints_a_table_and_refuses_unknown_labels(run):
    code, out = run("evaluate", INPUTS / "excel.csv", "--sources", 0)
    assert code == 0 and "accuracy\n  all" in out and "n = 6" in out
    assert "but the model knows negative, positive" in run("evaluate", "--label-column", "topic")[0]


def test_data_sentiment_keeps_held_out_rows_and_their_copies_out_of_training(run, tmp_path, examples):
    texts, labels = examples.texts(), examples.labels()
    for i, name in enumerate(KOTZIAS.values()):
        rows = range(20 * i, 20 * i + 20)
        (tmp_path / name).write_text("".join(f"{texts[j]}\t{int(labels[j] == 'positive')}\n" for j in rows))
    reviews = pd.DataFrame({"text": [texts[3].upper(), *texts[61:]], "label": labels[60:]})
    reviews = reviews.assign(source=(["dynasent", "cebab", "clothing"] * 200)[: len(reviews)], review_id=reviews.index)
    reviews["stars"] = reviews.label.map({"positive": 5, "negative": 1}).where(reviews.source != "dynasent")
    reviews["label"] = reviews.label.where(reviews.source == "dynasent")
    reviews.to_csv(tmp_path / "reviews.csv")
    (tmp_path / "pairs.csv").write_text("a,b,source\nWho is there?,Who is it?,tatoeba\n")
    sources = ["--kotzias", tmp_path, "--reviews", tmp_path / "reviews.csv", "--pairs", tmp_path / "pairs.csv"]
    assert run("data", "sentiment", *sources, "-o", tmp_path)[0] == 0
    train, calibration, yelp = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("train", "calibration", "yelp"))
    assert yelp.text.tolist() == texts[3:20:4]
    assert not set(train.text.str.lower()) & {*yelp.text.str.lower(), *calibration.text.str.lower()}
    assert texts[0] in set(train.text) and train.strength.between(0, 1).all()
    assert set(train.label) == {"positive", "negative", "neutral"}


def test_evaluate_hydra_measures_the_guard_strength_and_steering(run, tmp_path):
    (tmp_path / "rows.csv").write_text("text,label\nThe 2 rooms were dirty.,0\nI like this phone.,1\nUnread.,1\n")
    stars = ["Absolutely awful!,1", "Extremely good!,5", "It was dirty.,3", "I like it.,3"] * 2
    (tmp_path / "stars.csv").write_text("\n".join(["text,stars", *stars]))
    options = ["--first", 2, "--stars", tmp_path / "stars.csv", "--no-judges", "--json"]
    sections = json.loads(run("evaluate", "hydra", tmp_path / "rows.csv", *options)[1])
    refused = {kind: figures["value"] for kind, figures in sections["the guard refuses"].items()}
    assert refused.pop("no fault") < min(refused.values()) and len(refused) == 7
    assert sections["λ = 20"]["stronger_by_the_star_model"]["value"] == 1 and sections["λ = 20"]["covered"]["n"] == 2
    assert sections["in all those outputs"]["numbers_kept"]["value"] == sections["steering"]["covered"]["value"] == 1
