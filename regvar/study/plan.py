"""What a researcher chooses, with the defaults and limits that the command and the page share."""

from dataclasses import dataclass

from regvar.errors import RegvarError
from regvar.study.wording import CHECKS, CONSENT

LAMBDAS = (1.1, 1.2, 1.3, 1.4, 1.5)
USUAL_QUOTA, MAX_QUOTA = 30, 200  # sentences for one rater
MAX_METHODS = 12
MAX_CHARACTERS = 500  # of a source; an output may have twice as many
MAX_NAME = 100
RANGES = {
    "sources": (1, 1000),
    "raters": (1, 1000),
    "ratings_per_item": (1, 100),
    "checks": (2, len(CHECKS)),
    "allowed_failures": (0, len(CHECKS)),
    "idle_minutes": (1, 100_000),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True)
class Plan:
    title: str = "Untitled study"  # raters never see it
    methods: tuple[str, ...] = ("raw", "hydra")
    sources: int | None = None  # None: as many as give each rater USUAL_QUOTA sentences
    extremes_only: bool = True
    raters: int = 12
    ratings_per_item: int = 3
    meaning: bool = False
    checks: int = 2
    allowed_failures: int = 0
    idle_minutes: int = 30
    consent: str = CONSENT
    completion_code: str = ""  # empty: a random one
    seed: int = 0

    def check(self, methods: int) -> None:
        """Refuse what cannot be run with this many methods, the files of outputs included."""
        for name, (low, high) in RANGES.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise RegvarError(f"Set {name.replace('_', ' ')} to between {low} and {high:,}: found {value}.")
        require_name("title", self.title)
        require_name("completion code", self.completion_code or "random")
        if not (self.consent.strip() and len(self.consent) <= 20_000):
            raise RegvarError(f"The consent text has {len(self.consent.strip()):,} characters. Write 1 to 20,000.")
        if not 1 <= methods <= MAX_METHODS:
            raise RegvarError(f"The study has {methods} methods. Choose 1 to {MAX_METHODS}.")
        if self.raters < (needed := methods * self.ratings_per_item):
            raise RegvarError(
                f"A rater sees one version of a source, so {methods} methods with {self.ratings_per_item} ratings "
                f"each need {needed} raters: found {self.raters}. Add raters, or ask for fewer ratings."
            )
        if (quota := self.quota((self.sources or 0) * methods)) > MAX_QUOTA:
            raise RegvarError(
                f"Each rater would get {quota:,} sentences, past the limit of {MAX_QUOTA}. Add raters, or use fewer "
                "sources."
            )

    def quota(self, items: int) -> int:
        """The most sentences that one rater gets."""
        return -(-items * self.ratings_per_item // self.raters)

    def sources_wanted(self, methods: int) -> int:
        return self.sources or min(self.raters * USUAL_QUOTA // (methods * self.ratings_per_item), RANGES["sources"][1])


def require_name(what: str, text: str) -> None:
    if not (text.strip() and len(text) <= MAX_NAME and text.isprintable()):
        raise RegvarError(f"The {what} must be one line of 1 to {MAX_NAME} printable characters. Change it.")
