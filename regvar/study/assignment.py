"""Which items a new rater gets. The pool is worked out from the raters' records, so it cannot drift from them."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from regvar.study.design import Study
from regvar.study.rater import Rater

MAX_RECORDS = 5000  # for one study, however many abandon it


def pool(study: Study, raters: Sequence[Rater], now: float) -> tuple[Counter[str], int]:
    """How many more ratings each item needs, and how many of the planned raters are still to come."""
    needed = Counter(dict.fromkeys(study.items, study.plan.ratings_per_item))
    places = study.plan.raters
    for rater in raters:
        status = rater.status(study, now)
        # Someone who is still rating may go back and correct a check, so their items stay theirs.
        if status == "rating" or (status == "finished" and not rater.excluded(study)):
            needed.subtract(rater.items)
            places -= 1
        elif not rater.excluded(study):
            needed.subtract(item for item in rater.items if rater.answer(1, item))
    return +needed if len(raters) < MAX_RECORDS else Counter(), places


def assign(study: Study, raters: Sequence[Rater], now: float) -> list[str]:
    """The next rater's items and checks, in their own order. Empty if the study is full."""
    needed, places = pool(study, raters, now)
    random = Random(f"{study.plan.seed}/{len(raters)}")
    quota = min(study.quota, -(-needed.total() // max(places, 1)))
    items = _chosen(study, needed, quota, random)
    random.shuffle(items)
    return _with_checks(items, list(study.checks), random) if items else []


def _chosen(study: Study, needed: Counter[str], quota: int, random: Random) -> list[str]:
    """One version each of the sources that need most ratings, which lets the planned raters finish the study.

    Within that, the methods take turns, each with the item that is furthest behind its source's other versions.
    """
    items = {name: study.items[name] for name in random.sample(list(needed), len(needed))}
    by_source, by_method, versions, turns = Counter[int](), Counter[str](), Counter[int](), Counter[str]()
    for name, item in items.items():
        by_source[item.source] += needed[name]
        by_method[item.method] += needed[name]
        versions[item.source] += 1

    def rank(name: str) -> tuple[int, ...]:
        source, method = items[name].source, items[name].method
        return -by_source[source], turns[method], -by_method[method], -needed[name], versions[source]

    chosen: list[str] = []
    while items and len(chosen) < quota:
        chosen.append(min(items, key=rank))
        taken = items[chosen[-1]]
        turns[taken.method] += 1
        items = {name: item for name, item in items.items() if item.source != taken.source}
    return chosen


def _with_checks(items: list[str], checks: list[str], random: Random) -> list[str]:
    """One check somewhere in each equal stretch of the items, and none at the very start."""
    random.shuffle(checks)
    stretch = len(items) / len(checks)
    order = list(items)
    for n, check in reversed(list(enumerate(checks))):
        order.insert(max(1, int(stretch * (n + random.random()))), check)
    return order
