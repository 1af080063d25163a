import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regvar import RegvarError
from regvar.pipeline import MAX_CHARACTERS


def test_importing_regvar_is_light():
    code = "import regvar, regvar.cli, sys; print({'gradio', 'umap', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_an_analysis_is_consistent(model):
    strong, mild = model.analyze(["This is the worst, most disgusting hotel ever!", "The tea was okay."])
    assert (strong.label, strong.extreme, mild.label, mild.extreme) == ("negative", True, "positive", False)
    for analysis in (strong, mild):
        assert analysis.z.shape == (50,) and (analysis.z > 0).all()
        assert analysis.norm == analysis.z.max()
        assert analysis.angle * analysis.norm == pytest.approx(analysis.z)
        assert analysis.extreme == (analysis.norm > analysis.threshold)
        assert 0.5 < analysis.probability <= 1


@pytest.mark.parametrize(
    "words", [("okay", "good", "great", "absolutely amazing"), ("mediocre", "bad", "terrible", "utterly disgusting")]
)
def test_the_norm_rises_with_strength_and_plain_opinions_are_bulk(model, words):
    analyses = model.analyze([f"The food was {word}" for word in words])
    assert [a.norm for a in analyses] == sorted(a.norm for a in analyses)
    assert not analyses[1].extreme and analyses[3].extreme


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("The parcel was sent on Monday.", "no clear sentiment"),
        ("Where do I sign?", "no clear sentiment"),
        ("Der Kuchen war wirklich ausgezeichnet.", "not English"),
        ("Excellent crème brûlée!", None),
        ("Loved the 小笼包 🥟 at Café Zoë", None),
    ],
)
def test_a_text_without_english_sentiment_is_noted(model, text, note):
    assert model.analyze([text])[0].note == note


def test_a_sentence_is_read_alike_alone_and_among_longer_ones(model, examples):
    alone, among = model.analyze(["Cold soup."])[0], model.analyze([*examples.texts()[:200], "Cold soup."])[-1]
    assert (alone.label, alone.extreme) == (among.label, among.extreme)
    assert alone.norm == pytest.approx(among.norm, rel=1e-3)
    for first, second in model.place([alone, among]).values():
        assert first == pytest.approx(second, abs=1e-3)
        assert np.linalg.norm(first) == pytest.approx(1)


@given(st.integers(0, 599), st.floats(1, 20))
def test_extreme_label_survives_any_dilation(model, examples, row, lam):
    own, dilated = model.dilate(examples.texts()[row], [1, lam])
    assert dilated.norm == pytest.approx(lam * own.norm, rel=1e-5)
    assert dilated.angle == pytest.approx(own.angle, rel=1e-4)
    assert dilated.heads["ext"] == pytest.approx(own.heads["ext"], abs=1e-5)
    assert not own.extreme or (dilated.extreme and dilated.label == own.label)


def test_a_bulk_sentence_crosses_the_threshold_while_the_other_heads_drift(model):
    near, far = model.dilate("The food was good.", [1, 20])
    assert (near.extreme, far.extreme) == (False, True)
    assert abs(near.heads["plain"][1] - far.heads["plain"][1]) > 1e-3
    assert abs(near.heads["bulk"][1] - far.heads["bulk"][1]) > 1e-4


def test_the_end_of_a_long_text_is_read(model):
    start = "We took the bus into town and walked along the river to the hotel. " * 50
    praise, blame = model.analyze(
        [start + "It was wonderful and we loved it. " * 60, start + "It was awful, we hated it. " * 60]
    )
    assert (praise.label, blame.label) == ("positive", "negative")


@given(st.text(min_size=1).filter(str.strip))
def test_any_text_gets_a_finite_code(model, text):
    (analysis,) = model.analyze([text])
    assert analysis.text == text and np.isfinite(analysis.z).all() and 0 <= analysis.probability <= 1


def test_nothing_in_gives_nothing_out(model):
    assert model.analyze([]) == model.dilate("Good.", []) == model.paraphrase([]) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" ", "is empty"),
        (None, "not a string"),
        ("a" * (MAX_CHARACTERS + 1), "limit of 50,000"),
        ("\ud83d", "surrogate"),
    ],
    ids=["blank", "none", "long", "surrogate"],
)
def test_a_bad_text_is_refused_with_its_index(model, text, cause):
    with pytest.raises(RegvarError, match=f"index 1 .*{cause}"):
        model.analyze(["Good.", text])


def test_calibration_does_not_change_what_the_bulk_head_says(model, examples):
    orthrus, x = model.checkpoint.orthrus, model.checkpoint.backbone(examples.texts()[:40])
    as_trained = orthrus.c_bulk(orthrus.raw_code(x).log())
    assert orthrus.bulk_logits(orthrus.code(x)).numpy() == pytest.approx(as_trained.numpy(), abs=1e-2)
