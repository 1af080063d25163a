"""What a study's owner can do to the store."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from regvar.errors import RegvarError
from regvar.study.database import Database
from regvar.study.design import Study
from regvar.study.plan import Plan, require_name
from regvar.study.rater import Rater
from regvar.study.store import Store

if TYPE_CHECKING:
    from regvar.pipeline import Model

DEMO = "demo"
DEMO_PLAN = Plan("Demo study", sources=6, raters=200, ratings_per_item=100, meaning=True, completion_code="THANK-YOU")


def add(store: Store, make: Callable[[], Study]) -> Study:
    """Make a study and store it. A store that does not work is found out before the slow part."""
    studies(store)
    study = make()
    store.run(lambda database: database.put(study))
    return study


def add_demo(store: Store, model: Callable[[], "Model"]) -> None:
    from regvar.study.create import Inputs, create

    if not (store.exists and store.run(lambda database: database.find_study(DEMO))):
        add(store, lambda: replace(create(model, DEMO_PLAN, Inputs()), id=DEMO))


def studies(store: Store) -> list[Study]:
    """Newest first."""
    return store.run(Database.studies) if store.exists else []


def load(store: Store, study: str | None) -> tuple[Study, list[Rater]]:
    """A study and its raters. The id may be left out when there is only one besides the demo."""
    found = {one.id: one for one in studies(store)}
    if not found:
        raise RegvarError("There are no studies yet. Create one, or check REGVAR_STUDY_DIR and REGVAR_BUCKET.")
    choices = [study] if study else list(found.keys() - {DEMO} or found)
    if len(choices) > 1 or choices[0] not in found:
        listed = ", ".join(f'{one.id} ("{one.plan.title}")' for one in found.values())
        raise RegvarError(f"Name one of these studies: {listed}.")
    return found[choices[0]], store.run(lambda database: database.raters(choices[0]))


def erase(store: Store, study_id: str | None, name: str) -> str:
    """Erase the rater with this id or pseudonym from the database and the bucket. Returns the pseudonym."""
    require_name("rater's id", name := name.strip())
    study, raters = load(store, study_id)
    by_key = {rater.key: rater for rater in raters}
    if not (rater := by_key.get(study.pseudonym(name)) or by_key.get(name)):
        raise RegvarError(f'"{name}" is neither the id nor the pseudonym of a rater in this study. Check the spelling.')
    store.run(lambda database: database.put(rater.tombstone()))
    store.require_tidy()
    return rater.key
