"""Rule-made opposites of a sentence, from which Hydra learns to follow the code's angle."""

import random
import re

from regvar.data.lexicon import opposites
from regvar.text import WORD, with_articles

AUXILIARY = "is|was|are|were|am|will|would|can|could|should"
# Pattern and choice of replacements.
IDIOMS = (
    (r"\b(?:Don't|Do not) waste your (time|money)", (r"Well worth your \1", r"Definitely spend your \1")),
    (r"\ba (?:\w+ )?waste of (?:my |your )?(time|money)", (r"a great use of \1", r"well worth the \1")),
    (r"^(?:Total |Complete )?[Ww]aste of (time|money)", (r"Well worth the \1",)),
    (r"\bwasted (my|our)\b", (r"made great use of \1",)),
    (r"\bnothing (?:special|great|spectacular)\b", ("really special", "truly great")),
    (r"^(?:Avoid|Stay away from)\b", ("Definitely try",)),
    (r"\b(?:was|were) lacking\b", ("excelled",)),
    (r"\black(ed|s)(?: in)?\b", (r"offer\1 great",)),
    (r"\b(?:much |way |far |a bit |a little )?too (?=(?:slow|expensive|noisy|bland|dry|boring)\b)", ("very ",)),
)
AFFIRMATIONS = (
    (r"\b(?:won't|will not|will never)\b", ("will", "will definitely")),
    (r"\b(?:can't|cannot)\b", ("can",)),
    (r"^(?:Do not|Don't|Never) (?=buy|go|eat|order|stay|come|get|see|watch)", ("Definitely ",)),
    (r"\b(I|[Ww]e|[Tt]hey|[Yy]ou) (?:do not|don't)\b", (r"\1", r"\1 really")),
    (r"\b(?:does not|doesn't) (\w+[^sxhoy\W])\b(?<!have)", (r"\1s", r"really \1s")),
    (r"\b(?:did not|didn't) (work|help|last|enjoy|look|want|seem|impress)\b", (r"\1ed", r"really \1ed")),
    (r"\b(?:did not|didn't) (like|love|care|taste)\b", (r"\1d", r"really \1d")),
    (r"\b(do|does|did)(?:n't| not)\b", (r"\1",)),
    (rf"\b({AUXILIARY}|have|has|had)(?:n't| not| never)\b", (r"\1",)),
    (r"(?<='[sm]) not\b", ("",)),
    (r"^Not (?=\w)", ("Definitely ",)),
    (r"(?<=[sde] )no (?!one|longer|more|matter)", ("great ",)),
)
DENIALS = (
    (r"\b(will|would|'ll) (?:definitely |certainly |highly |absolutely )?(?=\w)", (r"\1 never ", r"\1 not ")),
    (r"\b(I|[Ww]e) (?:highly |definitely |really )?(recommend|want|suggest)\b", (r"\1 do not \2",)),
    (r"^(?:Highly|Definitely) (?=recommend|worth)", ("Not ",)),
    (r"\b(work|fit|look|last|sound)s\b", (r"does not \1",)),
    (r"\b(work|help|last)ed\b", (r"did not \1",)),
    (rf"\b({AUXILIARY}) (?:really |so |very |definitely |totally )?(?=\w)", (r"\1 not ",)),
)
NEGATION = re.compile(r"n't\b|\b(?:not|never|no|cannot|nothing)\b", re.IGNORECASE)


def _first(rules: tuple[tuple[str, tuple[str, ...]], ...], text: str, rng: random.Random) -> str:
    for pattern, replacements in rules:
        if re.search(pattern, text):
            return re.sub(r" (?:at all|either|anymore)\b", "", re.sub(pattern, rng.choice(replacements), text, count=1))
    return text


def turned(text: str, rng: random.Random) -> str:
    """Clause by clause: an idiom is turned, a negation dropped, or opinion words exchanged. Or else it is negated."""

    def opposite(match: re.Match[str]) -> str:
        word = match[0].lower()
        other_sense = word in ("like", "pretty", "well", "right") and not re.search(
            r"(?:\b(?:I|[Ww]e|really) like|(?:very|so) pretty|(?<!\bas)(?<!,) well)$", match.string[: match.end()]
        )
        other_sense |= match.string[: match.end()].endswith("in love")
        new = match[0] if other_sense else opposites().get(word, match[0])
        return new.capitalize() if match[0].istitle() else new

    def clause_turned(clause: str) -> str:
        if (idiom := _first(IDIOMS, clause, rng)) != clause and "too " not in clause:
            return idiom
        return _first(AFFIRMATIONS, clause, rng) if NEGATION.search(clause) else WORD.sub(opposite, idiom)

    edited = "".join(map(clause_turned, re.split(r"(, | and | but )", text)))
    return with_articles(edited if edited != text or NEGATION.search(text) else _first(DENIALS, text, rng))
