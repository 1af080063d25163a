import subprocess
import sys

import httpx
import nltk
import pandas as pd
import pytest
from playwright.sync_api import expect

import regvar
from regvar import RegvarError
from regvar.methods import eda, load_baseline, masked, run_baseline, translation
from regvar.methods.checked import objections
from regvar.study.create import Inputs, create
from regvar.study.plan import Plan
from regvar.text import words

SOURCES = ["The soup was good.", "I don't think $4.50 is fair for cold soup.", "The room at Café Zoë was dirty."]


@pytest.fixture(autouse=True)
def nothing_loaded():
    yield
    load_baseline.cache_clear()


def test_the_registry_loads_no_method_until_asked():
    check = "import sys, regvar.methods; assert not {'torch', 'nltk', 'transformers'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_eda_makes_each_of_its_edits_and_breaks_no_word():
    outputs = {run_baseline("eda", SOURCES[1:2], [1], seed)[0][0] for seed in range(60)}
    own = SOURCES[1].split()
    assert {len(text.split()) - len(own) for text in outputs} >= {-1, 0, 1}
    assert "I don't think $4.50 is fair for cold broth." in outputs
    assert any(sorted(text.split()) == sorted(own) and text != SOURCES[1] for text in outputs)
    assert {word for text in outputs for word in text.split()} <= {*own, "broth", "broth.", "chilly", "frosty"}
    assert run_baseline("eda", SOURCES, [1] * 3, 7)[0][1:2] == run_baseline("eda", SOURCES[1:2], [1], 7)[0]


def test_a_method_that_cannot_run_says_what_it_needs(monkeypatch, tmp_path):
    monkeypatch.setenv("REGVAR_CACHE", str(tmp_path))
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setattr(eda, "wordnet", nltk.corpus.LazyCorpusLoader("wordnet", nltk.corpus.WordNetCorpusReader, None))
    for name, need in (("eda", "nltk.downloader wordnet"), ("paper-hydra", "regvar train gru paper-hydra")):
        with pytest.raises(RegvarError, match=need):
            regvar.augment(pd.DataFrame({"text": SOURCES}), method=name)


def test_the_masked_lm_changes_whole_words_and_nothing_else(monkeypatch, tiny_encoder):
    monkeypatch.setattr(masked, "MODEL", tiny_encoder)
    *outputs, none = run_baseline("masked-lm", [*SOURCES, "10/10"], [1] * 4, 0)[0]
    assert none is None and "don't" in outputs[1] and "$4.50" in outputs[1] and "Café Zoë" in outputs[2]
    for source, output in zip(SOURCES, outputs, strict=True):
        assert sum(a != b for a, b in zip(words(source), words(output), strict=True)) == 1


def test_back_translation_names_its_stand_in_and_cuts_nothing(monkeypatch, tmp_path):
    german = translation.STAND_IN[0]
    monkeypatch.setattr(translation, "MARIAN", [(str(tmp_path), "")] * 2)
    monkeypatch.setattr(translation, "STAND_IN", [german, german])
    (short, long), details = run_baseline("back-translation", [SOURCES[0], "Good soup. " * 100], [1, 1], 0)
    assert "Suppe" in short and long is None
    assert details == "t5-small out and t5-small back, in place of Marian"


@pytest.mark.parametrize("kind", ["seq2seq", "paper-hydra"])
def test_a_gru_learns_to_reconstruct(kind, run, monkeypatch, tmp_path):
    monkeypatch.setenv("REGVAR_CACHE", str(tmp_path))
    (tmp_path / "corpus.txt").write_text("Fine soup.\nThe worst room ever!\n")
    assert run("train", "gru", kind, tmp_path / "corpus.txt", "--steps", 25)[0] == 0
    outputs, details = run_baseline(kind, ["The worst room ever!", "Fine soup.", "word " * 80], [1, 1.2, 1], 0)
    assert outputs == ["the worst room ever!", "fine soup.", None] and details.startswith("25 steps")


def test_a_baseline_augments_through_the_guard_unless_told_not_to(model):
    frame = pd.DataFrame({"text": SOURCES, "label": ["positive", "negative", "negative"]})
    (kept, report), (free, unchecked) = (
        regvar.augment(frame, 8, method="eda", unguarded=unguarded, model=model) for unguarded in (False, True)
    )
    new = kept[kept["lambda"].notna()]
    assert 0 < report.made == len(new) < unchecked.made == len(free) - 3
    assert not any(
        objections(model, [(SOURCES[row - 1], text) for row, text in zip(new.source_row, new.text, strict=True)])
    )
    assert "by EDA (WordNet 3.0)" in str(report) and "No guard checked" in str(unchecked)
    for options, cause in (({"method": "eliza"}, "choose from"), ({"unguarded": True}, "cannot do without")):
        with pytest.raises(RegvarError, match=cause):
            regvar.augment(frame, model=model, **options)


def test_a_study_takes_a_baseline_and_records_what_it_ran_on(model):
    study = create(lambda: model, Plan(methods=["raw", "eda"], raters=6, sources=4), Inputs())
    assert study.provenance["method eda"] == "WordNet 3.0"


def test_explore_shows_the_methods_side_by_side(visit, server):
    page = visit(f"{server}#text=<b>The</b> soup was cold.")
    expect(page.locator("#verdict .label")).to_have_text("negative")
    large = ("back-translation", "masked-lm")  # their models are a gigabyte and a half
    page.route("**/compare", lambda r: r.abort() if r.request.post_data_json["method"] in large else r.continue_())
    page.get_by_role("button", name="Compare methods").click()
    rows = page.locator("#compared tbody tr")
    expect(rows.last).to_contain_text("regvar train gru paper-hydra")
    expect(rows.nth(1)).to_contain_text("WordNet 3.0")
    expect(rows.nth(1)).to_contain_text("<b>The</b>")
    expect(rows.nth(1)).to_contain_text("the guard")
    expect(rows.nth(2)).to_contain_text("cannot be reached")
    for method in ("raw", "own:raw"):
        assert httpx.post(f"{server}api/explore/compare", json={"sentence": "Hi.", "method": method}).status_code == 400


def test_the_augment_page_takes_a_baseline(visit, server):
    page = visit(f"{server}augment")
    page.locator("#file").set_input_files(
        {"name": "a.txt", "mimeType": "text/plain", "buffer": "\n".join(SOURCES).encode()}
    )
    page.locator("#method").select_option("eda")
    page.get_by_label("No guard").check()
    page.get_by_role("button", name="Augment", exact=True).click()
    expect(page.locator("[data-result=augment]")).to_contain_text("by EDA (WordNet 3.0). No guard checked")
