"""The store on a Space, through the real huggingface_hub client and a stand-in for the Hub."""

import itertools
import random
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hub_stand_in import Hub, StoredBucket
from huggingface_hub import HfApi
from study_helpers import BAD, GOOD, Person, Server, WebPerson, added, small_study

from regvar.errors import RegvarError
from regvar.study import bucket, owner
from regvar.study.choices import Include
from regvar.study.database import Database
from regvar.study.errors import Conflict, Unavailable
from regvar.study.export import rating_rows
from regvar.study.store import Store

NAME = "lab/ratings"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with Hub(tmp_path / "hub") as hub:
        hub.buckets[NAME] = StoredBucket()
        hub.patch(monkeypatch)
        yield hub


@pytest.fixture
def boot(hub, tmp_path):
    """A store on an empty disk."""
    numbers = itertools.count()
    return lambda pace=0: Store(Database(tmp_path / f"{next(numbers)}.sqlite"), bucket.Bucket(NAME, pace))


def rows(store):
    return rating_rows(*owner.load(store, None), Include.all, real_ids=True)


def test_five_ratings_survive_a_spaces_restart_and_a_redeploy_that_overlaps(hub, boot, tmp_path):
    study = added(boot(), small_study(8))
    space = hub.environment | {"SPACE_ID": "lab/regvar", "REGVAR_BUCKET": NAME}
    with Server(tmp_path / "old", **space) as old, Server(tmp_path / "new", **space) as new:
        ann = WebPerson(old, study, "ann").do("consent").rate_sentences(5)
        before = ann.view
        old.kill()
        shutil.rmtree(tmp_path / "old")
        old.start()
        assert ann.do("open").view == before and len(rows(boot())) == 5
        hub.faults.append(403)
        for server in (new, old, new, old, new):
            ann.store = server
            ann.rate(1)
        assert ann.view["state"] == "finished" and ann.repeats == 1  # the failed save was told to try again
    assert len(rows(boot())) == 8


def test_overlapping_servers_share_the_pool_and_refuse_a_stale_tab(boot):
    old, new = boot(), boot()
    study = added(old, small_study())
    ann = Person(old, study, "ann").do("consent")
    stale = Person(new, study, "ann").do("consent")
    bob = Person(new, study, "bob").do("consent")
    assert stale.view == ann.view and not set(ann.sentences) & set(bob.sentences)
    assert Person(old, study, "late").do("consent").view == {"state": "full"}
    ann.rate(1, GOOD)
    with pytest.raises(Conflict):
        stale.rate(1, BAD)
    assert rows(old) == rows(new) == rows(boot()) and [row["cohesion"] for row in rows(new)] == ["yes"]


@pytest.mark.parametrize("fault", [403, "partial", "lost reply"])
def test_a_save_that_the_bucket_does_not_confirm_fails_and_its_repeat_counts_once(hub, boot, fault):
    store = boot()
    ann = Person(store, added(store, small_study()), "ann").do("consent")
    hub.faults.append(fault)
    with pytest.raises(Unavailable):
        ann.rate(1)
    assert len(rows(boot())) == (fault == "lost reply")
    ann.rate(1)
    assert [row["part1_changes"] for row in rows(boot())] == [0] and rows(store) == rows(boot())


def test_a_save_waits_out_the_rate_limit(hub, boot):
    store = boot()
    ann = Person(store, added(store, small_study()), "ann").do("consent")
    hub.faults.append(429)
    ann.rate(1)
    assert len(rows(boot())) == 1


def test_130_raters_stay_under_the_rate_limit_and_all_comes_back(hub, boot):
    """At ten times the real speed, with the limit held over each tenth of its window."""
    hub.limit, hub.window, hub.page = 100, 3, 200
    store = boot(bucket.SECONDS_PER_CALL / 10)
    study = added(store, small_study(65, raters=130, ratings_per_item=3))

    def rate(number):
        pauses, person = random.Random(number), Person(store, study, f"rater {number}")
        person.do("consent")
        while person.steps:
            time.sleep(pauses.uniform(0, 0.7))
            person.rate(1)

    with ThreadPoolExecutor(130) as people:
        list(people.map(rate, range(130)))
    assert hub.limited == 0 and len(hub.calls) < 130 * 6 / 4
    assert len(hub.buckets[NAME].files) <= 131 + bucket.TIDY_AT + 130  # superseded records do not pile up
    restored = rows(boot())
    assert restored == rows(store) and Counter(row["item"] for row in restored) == dict.fromkeys(study.items, 3)


def test_erasing_clears_the_bucket_even_of_what_an_overlapping_server_writes_late(hub, boot, tmp_path):
    old, new = boot(), boot()
    study = added(old, small_study())
    Person(old, study, "ann-who-withdrew").do("consent").rate(2)
    record = owner.load(old, None)[1]
    Person(old, study, "bob").do("consent").rate(1)
    hub.faults.extend([None, 403, 403])  # the tombstone is stored, but nothing can be deleted
    with pytest.raises(Unavailable):
        owner.erase(new, None, "ann-who-withdrew")
    pseudonym = owner.erase(new, None, "ann-who-withdrew")
    bucket.Bucket(NAME).store(record)  # an upload that was still on its way
    owner.studies(new)
    paths = list(hub.buckets[NAME].files)
    assert [path for path in paths if pseudonym in path] == [f"studies/{study.id}/{pseudonym}/erased.json"]
    api = HfApi()
    api.download_bucket_files(NAME, [(file, tmp_path / "copy" / file.path) for file in api.list_bucket_tree(NAME)])
    kept = b"".join(path.read_bytes() for path in (tmp_path / "copy").rglob("*.json"))
    assert b"bob" in kept and b"who-withdrew" not in kept
    assert {row["rater_id"] for store in (old, boot()) for row in rows(store)} == {"bob"}


def test_a_public_bucket_is_refused_before_anything_is_written(hub, boot):
    hub.buckets[NAME].private = False
    with pytest.raises(RegvarError, match="Make it private"):
        added(boot(), small_study())
    assert not hub.buckets[NAME].files


def test_a_wrong_token_names_the_settings_and_not_the_token(boot, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    with pytest.raises(Unavailable, match=r"\(401\).*HF_TOKEN") as refusal:
        owner.studies(boot())
    assert "hf_wrong" not in str(refusal.value)
