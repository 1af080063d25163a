"""Assignment, rating and the local store, on real SQLite."""

import json
import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from study_helpers import BAD, GOOD, Person, added, asked_for, local_store, small_study

from regvar.errors import RegvarError
from regvar.study import owner
from regvar.study.assignment import assign
from regvar.study.choices import Include
from regvar.study.design import Source, freeze, uniform
from regvar.study.documents import decoded
from regvar.study.errors import Conflict
from regvar.study.export import rater_rows, rating_rows
from regvar.study.plan import Plan
from regvar.study.rater import Answer, Rater, merged
from regvar.study.report import report

FORMAT_1 = Path(__file__).with_name("study_format_1.sql")


@pytest.fixture
def store(tmp_path):
    return local_store(tmp_path)


@pytest.fixture
def an_hour_later(monkeypatch):
    now = time.time
    return lambda: monkeypatch.setattr(time, "time", lambda: now() + 3600)


def rows(store, study, include=Include.passed):
    return rating_rows(*owner.load(store, study.id), include, real_ids=True)


def joined(store, study, name):
    return Person(store, study, name).do("consent")


def test_an_answer_changed_after_going_back_is_exported_once(store):
    study = added(store, small_study())
    ann = joined(store, study, "ann").rate(1, GOOD)
    ann.save(ann.steps[0], GOOD | {"sentiment": "negative"})
    assert [(row["sentiment"], row["part1_changes"], row["part1_seconds"]) for row in rows(store, study)] == [
        ("negative", 1, 3.0)
    ]


def test_a_failed_check_sent_twice_and_reloaded_is_one_failure(store):
    study = added(store, small_study())
    ann = joined(store, study, "ann")
    position, check = next((n, step) for n, step in enumerate(ann.steps) if asked_for(step["text"]))
    ann.rate(position).save(check, GOOD).save(check, GOOD).do("open").rate()
    assert [(row["checks_failed"], row["checks_passed"]) for row in rater_rows(*owner.load(store, None))] == [(1, 1)]


def test_three_items_left_of_a_quota_of_ten_earn_the_code_and_it_survives_a_reload(store, an_hour_later):
    study = added(store, small_study(10, ["raw"], completion_code="C0DE"))
    joined(store, study, "ann").rate_sentences(7)
    an_hour_later()
    bob = joined(store, study, "bob")
    assert (study.quota, len(bob.sentences)) == (10, 3)
    assert "C0DE" not in json.dumps(bob.rate(len(bob.steps) - 1).view)
    assert bob.steps[-1]["text"] == bob.sentences[2]
    assert bob.rate(1).view == bob.do("open").view == {"state": "finished", "code": "C0DE"}


def test_three_raters_at_once_give_four_items_two_ratings_each(store):
    study = added(store, small_study(4, ["raw"], raters=3, ratings_per_item=2))
    with ThreadPoolExecutor(3) as people:
        list(people.map(lambda name: joined(store, study, name).rate(), "abc"))
    found = rows(store, study)
    assert len({(row["rater_id"], row["item"]) for row in found}) == len(found) == 8
    assert set(Counter(row["item"] for row in found).values()) == {2}


def test_an_item_that_another_rated_comes_blank_in_ones_own_order_and_unnamed(store):
    study = added(store, small_study(12, ["hydra"], raters=2, ratings_per_item=2))
    ann = joined(store, study, "ann").rate(10)
    bob = joined(store, study, "bob")
    assert sorted(bob.sentences) == sorted(ann.sentences) and bob.sentences != ann.sentences
    assert not any(step["values"] for step in bob.steps)
    assert not {step["token"] for step in ann.steps} & {step["token"] for step in bob.steps}
    assert "hydra" not in json.dumps(bob.view) and "item-" not in json.dumps(bob.view)


def test_two_raters_with_one_rating_missing_give_five_rows_and_alpha_or_its_reason(store):
    study = added(store, small_study(3, ["raw"], raters=2, ratings_per_item=2))
    joined(store, study, "ann").rate()
    joined(store, study, "bob").rate_sentences(2, GOOD | {"cohesion": "no"})
    assert Counter(row["rater_id"] for row in rows(store, study)) == {"ann": 3, "bob": 2}
    agreement = report(*owner.load(store, None))["results"]["agreement"]
    assert agreement["cohesion"]["alpha"] == pytest.approx(-0.5)
    assert agreement["sentiment"] == {"alpha": None, "items": 2, "ratings": 4, "why": "every answer is the same"}


@given(st.integers(1, 25), st.integers(1, 4), st.integers(1, 3), st.integers(0, 9), st.randoms())
def test_the_planned_raters_fill_every_item_exactly_and_see_a_source_once(sources, methods, wanted, spare, random):
    plan = Plan(raters=methods * wanted + spare, ratings_per_item=wanted, checks=random.randint(2, 4))
    outputs = {str(m): ["Fine." if random.random() < 0.85 else None for _ in range(sources)] for m in range(methods)}
    assume(sum(text is not None for texts in outputs.values() for text in texts) * wanted >= plan.raters)
    study, raters = freeze(plan, [Source("Good.", "positive", 1.1)] * sources, outputs), []
    while items := assign(study, raters, 0):
        raters.append(Rater(study.id, str(len(raters)), items=items))
        seen = [study.items[item].source for item in items if item in study.items]
        assert len(set(seen)) == len(seen) == len(items) - plan.checks and items[0] in study.items
    given = Counter(item for rater in raters for item in rater.items)
    assert len(raters) == plan.raters and {given[item] for item in study.items} == {wanted}


@pytest.mark.parametrize(("sources", "methods", "people"), [(60, "ab", 12), (20, "abcde", 15), (40, "abc", 17)])
def test_each_rater_gets_about_as_much_of_each_method(sources, methods, people):
    study, raters = small_study(sources, methods, raters=people, ratings_per_item=3), []
    while items := assign(study, raters, 0):
        raters.append(Rater(study.id, str(len(raters)), items=items))
        counts = Counter(study.items[item].method for item in items if item in study.items)
        assert max(counts.values()) - min(counts[method] for method in methods) <= 2


def test_a_late_arrival_finds_the_study_full_until_someone_abandons_it(store, an_hour_later):
    study = added(store, small_study(4, ["raw"]))
    ann, bob = joined(store, study, "ann").rate(1), Person(store, study, "bob")
    assert bob.do("open").view == bob.do("consent").view == {"state": "full"}
    an_hour_later()
    assert set(bob.do("consent").sentences) == set(ann.sentences[1:])
    assert ann.do("open").rate().view["state"] == "finished"  # someone who comes back may still earn the code


def test_a_rater_who_fails_the_checks_is_left_out_but_kept_and_their_items_go_to_another(store):
    study = added(store, small_study(4, ["raw"]))
    joined(store, study, "careless").rate(attentive=False)
    assert report(*owner.load(store, None))["results"] is None
    joined(store, study, "ann").rate()
    assert Counter(row["rater_id"] for row in rows(store, study)) == {"ann": 4}
    assert Counter(row["excluded"] for row in rows(store, study, Include.all)) == {True: 4, False: 4}


def test_unfinished_raters_can_be_left_out(store):
    study = added(store, small_study())
    joined(store, study, "ann").rate(1)
    assert (len(rows(store, study)), len(rows(store, study, Include.finished))) == (1, 0)


def test_two_tabs_share_an_assignment_and_the_stale_one_overwrites_nothing(store):
    study = added(store, small_study())
    first, second = joined(store, study, "ann"), joined(store, study, " ann ")
    assert first.view == second.view
    first.rate(1, GOOD)
    with pytest.raises(Conflict):
        second.rate(1, BAD)
    assert [row["sentiment"] for row in rows(store, study)] == ["positive"]


def test_sources_are_sent_only_once_the_earlier_answers_are_locked(store):
    study = added(store, small_study(3, ["hydra"], meaning=True))
    ann = joined(store, study, "ann")
    with pytest.raises(Conflict):
        ann.do("lock")
    before = ann.rate().steps
    assert not any(step["original"] for step in before)
    assert [bool(step["original"]) for step in ann.do("lock").steps] == [True] * 3
    with pytest.raises(Conflict):
        ann.save(before[0], BAD)
    assert ann.rate().view["state"] == "finished"
    assert {(row["cohesion"], row["meaning"]) for row in rows(store, study)} == {("yes", "yes")}


def test_answers_out_of_turn_or_off_the_scale_or_after_the_end_are_refused(store):
    study = added(store, small_study())
    ann = joined(store, study, "ann")
    first, *_, last = ann.steps
    for step, values in [(last, GOOD), (first, {"cohesion": "yes"}), (first, GOOD | {"sentiment": "=1"})]:
        with pytest.raises(RegvarError):
            ann.save(step, values)
    assert not rows(store, study)
    with pytest.raises(Conflict):
        ann.rate().save(first | {"revision": 1}, BAD)


@pytest.mark.parametrize(
    "name", ["{{%PROLIFIC_PID%}}", "${workerId}", "%SURVEY_CODE%", "PROLIFIC_PID", "", "a\nb", "x" * 101]
)
def test_an_unfilled_placeholder_or_an_unusable_id_is_refused(store, name):
    with pytest.raises(RegvarError, match="link"):
        joined(store, added(store, small_study()), name)


@pytest.mark.parametrize(
    ("written", "tokenised"),
    [
        ("I don’t think $4.50 is fair.", "i don ' t think $ 4 . 50 is fair ."),
        ("It isn't BAD (really), it's well-made!", "it  is n't bad ( really ) , it 's well - made !"),
        ('The "fresh" fish: 2/10.', 'the " fresh " fish : 2 / 10 .'),
    ],
)
def test_case_and_spacing_do_not_tell_methods_apart(written, tokenised):
    assert uniform(written) == uniform(tokenised) == written.lower().replace("’", "'")


def test_an_erased_rater_leaves_nothing_on_disk_and_their_items_return(store, tmp_path):
    study = added(store, small_study(4, ["raw"]))
    ann = joined(store, study, "ann-who-withdrew").rate(2)
    pseudonym = owner.erase(store, None, "ann-who-withdrew")
    assert owner.erase(store, None, pseudonym) == pseudonym and not rows(store, study, Include.all)
    assert not any(b"who-withdrew" in path.read_bytes() for path in tmp_path.iterdir())
    with pytest.raises(Conflict):
        ann.rate(1)
    assert ann.do("consent").view == {"state": "erased"} and len(joined(store, study, "bob").sentences) == 4
    with pytest.raises(RegvarError, match="neither"):
        owner.erase(store, None, "nobody")


def test_copies_of_a_record_merge_alike_in_either_order():
    one = Rater("s", "k", "ann", 1, ["a", "b"], {"1/a": Answer(GOOD, 1, 1, 5), "1/b": Answer(GOOD, 1, 1, 6)})
    other = replace(one, consented=2, answers={"1/a": Answer(BAD, 1, 1, 7), "1/b": Answer(BAD, 2, 1, 8)}, locked=9)
    both = merged(one, other)
    assert both == merged(other, one) == merged(both, one)
    assert (both.consented, both.locked, both.answer(1, "a").values, both.answer(1, "b").values) == (1, 9, GOOD, BAD)
    assert merged(both, one.tombstone()) == one.tombstone()


def test_a_study_stored_in_format_1_still_opens_and_goes_on(store):
    with closing(sqlite3.connect(store.database.path)) as connection:
        connection.executescript(FORMAT_1.read_text("utf-8"))
    study, raters = owner.load(store, None)
    progress = report(study, raters)["progress"]
    assert (progress["ratings"], progress["finished"], progress["erased"]) == (3, 1, 1)
    bob = Person(store, study, "bob").do("open")
    assert bob.steps[0]["values"] == BAD and bob.rate().do("lock").rate().view["code"] == "FORMAT-1"


def test_a_newer_format_is_refused_untouched(store):
    with closing(sqlite3.connect(store.database.path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = store.database.path.read_bytes()
    for read in (lambda: owner.studies(store), lambda: decoded(b'{"format": 99}', "an object")):
        with pytest.raises(RegvarError, match="Upgrade regvar"):
            read()
    assert store.database.path.read_bytes() == before


def test_a_damaged_database_is_named_in_one_line(store):
    store.database.path.write_text("not a database, but long enough to be mistaken for one")
    with pytest.raises(RegvarError, match="REGVAR_STUDY_DIR"):
        owner.studies(store)
