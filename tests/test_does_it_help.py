import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from regvar.evaluation import augmentation
from regvar.evaluation.augmentation import near_duplicates
from regvar.evaluation.gains import gains


def outcome(*accuracies):
    """The result for made-up predictions, right this often under each method, in the order of METHODS."""
    rng = np.random.default_rng(0)
    y, luck = rng.integers(3, size=600), rng.random(600)
    predicted = np.array([[[np.where(luck < accuracy, y, (y + 1) % 3)] for accuracy in accuracies]] * 2)
    return y, predicted, gains(y, predicted, np.arange(600), {0: "a", 1: "b", 2: "c"}, seed=0)


def test_the_scores_are_scikit_learns_and_lie_in_their_intervals():
    y, predicted, result = outcome(0.7, 0.7, 0.7, 0.8)
    scores = result["scores"]["ngrams"]
    assert scores["macro_f1"]["hydra"]["value"] == pytest.approx(f1_score(y, predicted[0, 3, 0], average="macro"))
    assert scores["by_label"]["b"]["none"]["value"] == pytest.approx(f1_score(y, predicted[0, 0, 0], average=None)[1])
    low, high = scores["hydra_gain"]["none"]["interval"]
    assert 0.06 < low < scores["hydra_gain"]["none"]["value"] < high < 0.14


@pytest.mark.parametrize(
    ("accuracies", "verdict"),
    [
        ((0.7, 0.7, 0.7, 0.7), "no measurable gain with either"),
        ((0.7, 0.7, 0.7, 0.8), "beat both class weights and duplicated rows"),
        ((0.7, 0.7, 0.8, 0.8), "not measurably more than duplicated rows"),
        ((0.7, 0.7, 0.7, 0.6), "Hydra cost"),
    ],
)
def test_a_gain_is_claimed_only_over_every_control(accuracies, verdict):
    assert verdict in outcome(*accuracies)[2]["verdict"]


def test_near_duplicates_share_a_group():
    texts = [
        "My parcel has still not arrived.",
        "my parcel has still not arived",
        "I want a refund.",
        "?",
        "I want a REFUND",
    ]
    first, typo, refund, mark, shouted = near_duplicates(texts)
    assert first == typo and refund == shouted and len({first, refund, mark}) == 3


def test_nothing_of_a_test_fold_reaches_the_guard_or_the_classifiers(run, examples, tmp_path, monkeypatch):
    frame = pd.DataFrame({"text": examples.texts()[:14], "label": [*examples.labels()[:13], "lonely"]})
    pd.concat([frame, frame.assign(text=frame.text.str.upper())[:4]]).to_csv(tmp_path / "in.csv", index=False)
    guarded, scored = [], []
    fit, predict = augmentation.fit_guard, augmentation._predictions
    monkeypatch.setattr(augmentation, "fit_guard", lambda texts, *a: guarded.append(texts) or fit(texts, *a))
    monkeypatch.setattr(augmentation, "_predictions", lambda *a: scored.append((a[0], a[2])) or predict(*a))
    code, out = run("evaluate", "augmentation", tmp_path / "in.csv", "--folds", 2, "--repeats", 1, "--n", 1, "--json")
    result = json.loads(out)

    assert code == 0 and result["verdict"].startswith("Hydra")
    assert (result["near_duplicates"], result["untestable_labels"]) == (4, ["lonely"])
    assert len(guarded) == 2 and len(scored) == 8
    for fold, (_, weighted, duplicated, hydra) in zip(guarded, (scored[:4], scored[4:]), strict=True):
        assert not {text.lower() for text in fold} & {text.lower() for text in hydra[1]}
        assert weighted[0] == fold == hydra[0][: len(fold)]
        assert len(duplicated[0]) == len(hydra[0]) > len(fold) and set(duplicated[0]) == set(fold)


def test_too_little_data_is_refused(run, tmp_path):
    (tmp_path / "in.csv").write_text("text,label\nGood.,a\nBad.,b\n")
    assert "two labels with 5 or more" in run("evaluate", "augmentation", tmp_path / "in.csv")[0]
