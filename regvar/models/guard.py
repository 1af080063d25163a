"""The guard: refuses a candidate that breaks a rule, drifts in meaning or reads badly. The label is checked later."""

import re
from collections.abc import Sequence
from functools import cache

import torch
from torch.nn import functional as F

from regvar.data.lexicon import vader
from regvar.files import CRITIC
from regvar.models.backbone import Backbone, Vectors, frozen_backbone
from regvar.models.critic import Critic, load_critic
from regvar.models.grammar import EMPHASIS
from regvar.models.parsing import Parsed, is_graded, rungs_gained
from regvar.models.pretrained import device
from regvar.models.protect import tidied
from regvar.models.rules import broken_rule, exchanged

SIMILARITY_MODEL = "sentence-transformers/all-MiniLM-L6-v2"  # untuned: Orthrus's own encoder sees little but sentiment
MIN_SIMILARITY = 0.8
MIN_WORD_SIMILARITY = 0.7
MAX_ODDS = 0.4  # of a fault, by the critic
OPENING_EMPHASIS = re.compile(rf"^(?:{EMPHASIS}) ", re.IGNORECASE)  # a fault to the critic, but usual in reviews

Pair = tuple[str, str]


@cache
def _similarity_model(_: torch.device) -> Backbone:
    return frozen_backbone(SIMILARITY_MODEL)


@cache
def _critic(_: torch.device) -> Critic:
    return load_critic(CRITIC)


def _plain(text: str) -> str:
    return OPENING_EMPHASIS.sub("", tidied(text))


def _similarities(pairs: Sequence[Pair], vectors: Vectors) -> dict[Pair, float]:
    sides = vectors(_similarity_model(device()), [text for pair in pairs for text in pair])
    return dict(zip(pairs, F.cosine_similarity(sides[::2], sides[1::2]).tolist(), strict=True))


def _unvouched(lost: list[str], added: list[str]) -> list[Pair] | None:
    """The exchanges of words that no ladder vouches for; None if one is plainly wrong, such as a softening."""
    added, open_questions = list(added), []
    for old in sorted(lost, key=is_graded, reverse=True):
        as_strong = [new for new in added if (gain := rungs_gained(old, new)) is not None and gain >= 0]
        new = (as_strong or added)[0]
        added.remove(new)
        if not as_strong:
            if (is_graded(old) and is_graded(new)) or vader().lexicon.get(old, 0) * vader().lexicon.get(new, 0) < 0:
                return None
            if _similarity_model(device()).splitter.token_to_id(new) is None:  # no common word: a miscopied one
                return None
            open_questions.append((old, new))
    return open_questions


@torch.no_grad()
def refusals(pairs: Sequence[Pair], vectors: Vectors) -> list[str | None]:
    """For each (source, candidate), why it is refused, or None. The rules come first and spare the model."""
    reasons: dict[Pair, str | None] = {}
    questions: dict[Pair, list[Pair]] = {}
    sources = {source: Parsed.of(source) for source in {source for source, _ in pairs}}
    for pair in dict.fromkeys(pairs):
        source, output = sources[pair[0]], Parsed.of(pair[1])
        reasons[pair] = broken_rule(source, output)
        if reasons[pair]:
            continue
        exchanges = _unvouched(*exchanged(source, output))
        if exchanges is None:
            reasons[pair] = "word"
        elif exchanges:  # the model is asked only where the word lists are silent: it sets "Good." far from "Great."
            questions[pair] = exchanges

    similarity = _similarities([*questions, *(pair for exchanges in questions.values() for pair in exchanges)], vectors)
    for pair, exchanges in questions.items():
        too_far = similarity[pair] < MIN_SIMILARITY
        if too_far or any(similarity[exchange] < MIN_WORD_SIMILARITY for exchange in exchanges):
            reasons[pair] = "meaning"

    standing = [pair for pair, reason in reasons.items() if not reason]
    odds = _critic(device())([(_plain(source), _plain(output)) for source, output in standing]).tolist()
    reasons |= {pair: "grammar" for pair, against in zip(standing, odds, strict=True) if against > MAX_ODDS}
    return [reasons[pair] for pair in pairs]
