"""What the owner may ask of a report or an export."""

from enum import StrEnum


class Include(StrEnum):
    """Whose ratings count."""

    passed = "passed"  # everyone who has not failed the attention checks
    finished = "finished"  # of those, only the ones who reached the end
    all = "all"


class Sheet(StrEnum):
    ratings = "ratings"
    raters = "raters"
    items = "items"
