import doctest

import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from study_helpers import BAD, GOOD, Person, added, asked_for, local_store

from regvar.study import owner, statistics
from regvar.study.design import Source, freeze
from regvar.study.plan import Plan
from regvar.study.report import report
from regvar.study.sections import sections


@pytest.mark.parametrize(
    ("level", "published"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849), ("ratio", 0.797)]
)
def test_alpha_matches_krippendorffs_published_example(level, published):
    """His four observers and twelve units, which the krippendorff package quotes in its documentation."""
    examples = doctest.DocTestParser().get_examples(krippendorff.alpha.__doc__)
    quoted = {"np": np}
    exec(next(e.source for e in examples if e.source.startswith("reliability_data = [[1, 2, 3, 3")), quoted)
    units = [unit[~np.isnan(unit)] for unit in np.array(quoted["reliability_data"]).T]
    assert round(statistics.agreement(units, level)["alpha"], 3) == published


def test_alpha_says_why_it_is_undefined():
    assert statistics.agreement([["yes"], ["no"]])["why"] == "no item has two ratings"


def scores(raters, sources, values):
    return pd.DataFrame({"rater": raters, "source": sources, "score": np.array(values, float)})


def test_intervals_hold_their_level_where_independent_ones_do_not():
    """Raters differ in how strict they are and in which method they like; sources differ too. Both shares are 0.5."""
    random = np.random.default_rng(0)
    rater, source = (grid.ravel() for grid in np.indices((12, 24)))
    first = (rater + source) % 2 == 0
    held = []
    for _ in range(120):
        liking = random.normal(size=12)[rater] + random.normal(size=24)[source]
        leaning = 0.6 * (random.normal(size=12)[rater] + random.normal(size=24)[source]) * np.where(first, 1, -1)
        frame = scores(rater, source, liking + leaning + random.normal(size=rater.size) > 0)
        ours = statistics.share(frame[first])["interval"]
        paired = statistics.difference(frame[first], frame[~first], 1)["interval"]
        naive = stats.binomtest(int(frame[first].score.sum()), first.sum()).proportion_ci(method="wilson")
        held.append([ours[0] < 0.5 < ours[1], paired[0] < 0 < paired[1], naive.low < 0.5 < naive.high])
    ours, paired, naive = np.mean(held, axis=0)
    assert ours >= 0.91 and paired >= 0.91 and naive < 0.7


def test_with_a_new_rater_for_each_rating_a_difference_is_a_paired_t_test():
    a, b = np.random.default_rng(1).random((2, 40)) < [[0.8], [0.5]]
    found = statistics.difference(scores(range(40), range(40), a), scores(range(40, 80), range(40), b), 1)
    expected = stats.ttest_rel(a.astype(float), b.astype(float))
    assert found["p"] == pytest.approx(expected.pvalue)
    assert found["interval"] == pytest.approx(list(expected.confidence_interval()))


def test_unanimous_ratings_still_have_an_interval_and_one_rater_has_none():
    same = scores([0, 1] * 5, range(10), [1] * 10)
    assert statistics.share(same)["interval"][0] < 0.9 and statistics.difference(same, same, 1)["interval"][1] > 0
    assert statistics.share(same[same.rater == 0])["interval"] is None


def test_holm_steps_down_and_never_reorders():
    assert statistics.holm([0.04, 0.01, None, 0.03]) == pytest.approx([0.09, 0.04, None, 0.09])


def test_a_missing_output_counts_against_coverage_and_pairs_use_what_all_covered(tmp_path):
    sources = [Source(f"Bad day {n}.", "negative", 1.2) for n in range(6)]
    outputs = {
        "raw": [source.text for source in sources],
        "flips": [f"Good day {n}." if n < 2 else f"Awful day {n}." for n in range(6)],
        "patchy": [f"Poor day {n}." if n < 4 else None for n in range(6)],
    }
    store = local_store(tmp_path)
    study = added(store, freeze(Plan(raters=6, ratings_per_item=2), sources, outputs))
    assert [section.title for section in sections(report(study, []))] == ["Progress", "Results", "Design"]
    for name in "abcdef":
        person = Person(store, study, name).do("consent")
        for step in person.steps:
            person.save(step, asked_for(step["text"]) or (GOOD if "good" in step["text"] else BAD))

    found = report(*owner.load(store, None))
    assert found["covered"] == {"raw": 6, "flips": 6, "patchy": 4}
    shares = {method: row["sentiment"]["value"] for method, row in found["results"]["table"].items()}
    assert shares == pytest.approx({"raw": 1, "flips": 4 / 6, "patchy": 1})
    differences = {(row["question"], row["first"], row["second"]): row for row in found["results"]["differences"]}
    flipped = differences["sentiment", "flips", "raw"]
    assert (len(differences), flipped["sources"], flipped["value"]) == (6, 4, -0.5) and flipped["p_holm"] > flipped["p"]
    assert found["results"]["agreement"]["sentiment"]["alpha"] == 1
    assert sections(found)[1].rows[1][2].startswith("0.67 [")
