"""The guard: refuses a candidate that breaks a rule, drifts in meaning, or changes the label."""

from collections.abc import Callable, Sequence
from functools import cache

import torch
from torch.nn import functional as F

from regvar.data.lexicon import vader
from regvar.models.backbone import Backbone
from regvar.models.rules import Parsed, broken_rule, exchanged, is_graded, rungs_gained

SIMILARITY_MODEL = "sentence-transformers/all-MiniLM-L6-v2"  # untuned: Orthrus's own encoder sees little but sentiment
MIN_SIMILARITY = 0.8
MIN_SIMILARITY_OF_KNOWN_WORDS = 0.6  # when all that changed is on the ladders: "Good." and "Great." reach only 0.79
MIN_WORD_SIMILARITY = 0.7

Pair = tuple[str, str]


@cache
def _similarity_model() -> Backbone:
    return Backbone(SIMILARITY_MODEL)


def _similarities(pairs: Sequence[Pair]) -> dict[Pair, float]:
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    vectors = dict(zip(texts, F.normalize(_similarity_model()(texts), dim=1), strict=True))
    return {(a, b): float(vectors[a] @ vectors[b]) for a, b in pairs}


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
            if _similarity_model().splitter.token_to_id(new) is None:  # no common word: a miscopied one
                return None
            open_questions.append((old, new))
    return open_questions


@torch.no_grad()
def refusals(pairs: Sequence[Pair], classify: Callable[[list[str]], list[int]]) -> list[str | None]:
    """For each (source, candidate), why it is refused, or None. The cheap checks come first and spare the models."""
    reasons: dict[Pair, str | None] = {}
    questions: dict[Pair, list[Pair]] = {}
    sources = {source: Parsed.of(source) for source, _ in pairs}
    for pair in dict.fromkeys(pairs):
        source, output = sources[pair[0]], Parsed.of(pair[1])
        reasons[pair] = broken_rule(source, output)
        if not reasons[pair]:
            exchanges = _unvouched(*exchanged(source, output))
            if exchanges is None:
                reasons[pair] = "word"
            else:
                questions[pair] = exchanges

    similarity = _similarities([*questions, *(exchange for exchanges in questions.values() for exchange in exchanges)])
    for pair, exchanges in questions.items():
        too_far = similarity[pair] < (MIN_SIMILARITY if exchanges else MIN_SIMILARITY_OF_KNOWN_WORDS)
        if too_far or any(similarity[exchange] < MIN_WORD_SIMILARITY for exchange in exchanges):
            reasons[pair] = "meaning"

    standing = [pair for pair in questions if not reasons[pair]]
    texts = list(dict.fromkeys(text for pair in standing for text in pair))
    label = dict(zip(texts, classify(texts), strict=True))
    reasons |= {pair: "label" for pair in standing if label[pair[0]] != label[pair[1]]}
    return [reasons[pair] for pair in pairs]
