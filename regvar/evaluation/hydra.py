"""All that is asked of a decoder and its guard: section name → measure name → figures."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from regvar.data.table import read_table
from regvar.evaluation import judges
from regvar.evaluation.paraphrases import Judge, measures
from regvar.evaluation.report import Section, labelled_rows
from regvar.evaluation.shares import share, summed_up
from regvar.files import bundled
from regvar.methods.checked import objections
from regvar.methods.own import hydra
from regvar.models.parsing import FILLER, NEGATIONS, Parsed, stem
from regvar.models.rules import topic_words
from regvar.pipeline import Model
from regvar.text import fingerprint, new_words, words

REWORDING, STRENGTHENING = (1.3, 1.5), (3.0, 20.0)
NO_FAULT = "no fault"

Strength = Callable[[Sequence[str]], np.ndarray]


def evaluate_hydra(
    model: Model, files: Sequence[Path], first: int, stars: Path | None, judged: bool, seed: int
) -> Iterator[Section]:
    """On the `first` rows of each file."""
    texts, labels = map(list, zip(*(row for path in files for row in labelled_rows(model, path)[:first]), strict=True))
    strength, written = _strength_model(stars) if stars else None, []
    yield "the guard refuses", _planted_faults(model)
    for lam in (*REWORDING, *STRENGTHENING):
        outputs = hydra(model, texts, [lam] * len(texts), seed)
        pairs = [(text, output) for text, output in zip(texts, outputs, strict=True) if output]
        figures = measures(model, texts, labels, outputs, Judge(meaning=lam in REWORDING) if judged else None)
        written += pairs
        if pairs and lam in REWORDING:
            figures["new_words_but_filler"] = summed_up([new_words(a, b, _filler(b)) for a, b in pairs], np.mean)
            figures["new_content_words"] = summed_up([_new_content(a, b) for a, b in pairs], np.mean)
            if judged:
                before, after = (np.array(judges.perplexities(side)) for side in zip(*pairs, strict=True))
                figures["median_perplexity_ratio"] = summed_up(after / before, np.median)
        elif pairs and strength:
            before, after = (strength(side) for side in zip(*pairs, strict=True))
            figures["stronger_by_the_star_model"] = share(after > before)
        yield f"λ = {lam:g}", figures
    several = model.paraphrase(texts, REWORDING[0], n=4, seed=seed)
    written += [(text, p.text) for text, found in zip(texts, several, strict=True) for p in found]
    yield "four asked for", {"four_made": share(len({fingerprint(p.text) for p in found}) == 4 for found in several)}
    yield "in all those outputs", _survivors(written)
    if model.steers:
        yield "steering", _steering(model, texts, judged, seed)


def _planted_faults(model: Model) -> dict[str, Any]:
    """Model-written pairs, which the guard was not built from. Those with no fault should pass."""
    table, refused = read_table(bundled("assets/planted_faults.csv"), "source"), defaultdict(list)
    pairs = list(zip(table.column("text", "source"), table.column("target", "output"), strict=True))
    for kind, reason in zip(table.column("kind", "kind"), objections(model, pairs), strict=True):
        refused[kind].append(bool(reason))
    return {kind: share(outcomes) for kind, outcomes in refused.items()}


def _filler(text: str) -> frozenset[str]:
    return FILLER | {"too"} | ({"as"} if "as well" in text else set())


def _new_content(source: str, output: str) -> float:
    """The share of the output's content words that the source lacks: intensifiers and small words earn nothing."""
    known, written = ({stem(word) for word in Parsed.of(text).content} for text in (source, output))
    return len(written - known) / max(len(written), 1)


def _survivors(pairs: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """Among the outputs whose source has any. They are counted here, not by the guard's own rules."""
    kinds: dict[str, Callable[[str], Counter[str]]] = {
        "numbers_kept": lambda text: Counter(re.findall(r"\d+(?:[.,:/]\d+)*", text)),
        "negations_kept": lambda text: Counter("not" for word in Parsed.of(text).words if word in NEGATIONS),
    }
    kept = {name: share(count(a) == count(b) for a, b in pairs if count(a)) for name, count in kinds.items()}
    names = [(Parsed.of(a).names, b) for a, b in pairs]
    return kept | {"names_kept": share(all(name in b for name in own) for own, b in names if own)}


def _strength_model(stars: Path) -> Strength:
    """A ridge regression from words and word pairs to the stars' distance from 3. It never meets Orthrus or VADER."""
    table = read_table(stars)
    texts, distance = np.array(table.texts(), object), np.abs(np.array(table.numbers("stars")) - 3)
    grams = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|!", min_df=2, binary=True, norm=None, use_idf=False)
    return make_pipeline(grams, Ridge(100)).fit(texts[np.isfinite(distance)], distance[np.isfinite(distance)]).predict


def _steering(model: Model, texts: Sequence[str], judged: bool, seed: int) -> dict[str, Any]:
    made = [(text, turned.text) for text, turned in zip(texts, model.steer(texts, seed), strict=True) if turned]
    figures = {"covered": share([True] * len(made) + [False] * (len(texts) - len(made)))}
    figures["topic_words_kept"] = share(
        set(map(stem, topic_words(Parsed.of(a)))) <= set(map(stem, [*words(b), *Parsed.of(b).words])) for a, b in made
    )
    if judged and made:
        turned = [a != b for a, b in zip(*(judges.sentiments(side) for side in zip(*made, strict=True)), strict=True)]
        figures["outputs_that_turn_the_judge"] = share(turned)
        figures["sources_that_turn_the_judge"] = share(turned + [False] * (len(texts) - len(made)))
    return figures
