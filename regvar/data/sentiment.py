"""Builds the shipped model's training table from public review data and from templates.

Rows are text, label and strength (0 to 1, a weak label). The label "neutral" means no sentiment; a blank label means
unknown. docs/training.md describes the input files.
"""

import random
import string
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from regvar.data.kotzias import KOTZIAS, read_kotzias
from regvar.data.lexicon import VALENCE, Ladder, ladders, topics, vader, word_strength
from regvar.files import bundled
from regvar.text import fingerprint, with_articles

OPPOSITE = {"positive": "negative", "negative": "positive"}
DEGREES = {"a bit ": -0.7, "somewhat ": -0.6, "": 0.0, "really ": 0.5, "so ": 0.5, "absolutely ": 0.8}
FRAMES = (
    "The {noun} was {word}",
    "This {noun} is {word}",
    "{word} {noun}",
    "I found the {noun} {word}",
    "It is {word}",
)
QUESTIONS = (
    "Was the {noun} {word}?",
    "Is this {noun} {word}?",
    "Do you know a {word} {noun}?",
    "Which {noun} is {word}?",
)

Row = tuple[str, str, float]


def _noun(ladder: Ladder, rng: random.Random) -> str:
    return rng.choice(topics().get(ladder.topic) or rng.choice(list(topics().values())))


def _graded(rng: random.Random) -> Row:
    """A short opinion of known strength. These tie the two labels to one scale."""
    ladder = rng.choice(ladders())
    word, rung = rng.choice(list(ladder.rung.items()))
    label, valence = ladder.label, VALENCE[rung]
    if " " not in word and ladder.topic != "verb":
        degree = rng.choice([d for d, by in DEGREES.items() if (by >= 0 or rung < 2) and (by <= 0 or rung > 0)] + [""])
        word, valence = degree + word, valence + DEGREES[degree]
    if rung == 1 and word in ladder.rung and rng.random() < 0.3 and ladder.topic != "verb":
        word, valence, label = rng.choice(["not ", "not very "]) + word, 1.0, OPPOSITE[label]
    frames = {"verb": ("I {word} this {noun}", "We {word} the {noun}"), "feeling": ("I am {word} with this {noun}",)}
    text = with_articles(rng.choice(frames.get(ladder.topic, FRAMES)).format(noun=_noun(ladder, rng), word=word))
    end = rng.choice(["", ".", ".", "!"] if rung else ["", "."])
    return text[0].upper() + text[1:] + end, label, max(valence + 0.3 * (end == "!"), 0.4) / 4.5


def _asked(rng: random.Random) -> str:
    """A question with an opinion word in it gives no opinion."""
    ladder = rng.choice([ladder for ladder in ladders() if ladder.topic not in ("verb", "feeling")])
    return with_articles(rng.choice(QUESTIONS).format(noun=_noun(ladder, rng), word=rng.choice(list(ladder.rung))))


def _nonsense(rng: random.Random, foreign: list[list[str]]) -> Iterator[str]:
    """Keyboard noise, numbers, and scrambled sentences of other languages."""
    rows = ("qwertyuiop", "asdfghjkl", "zxcvbnm", string.ascii_lowercase, string.digits, string.printable[:94])
    while True:
        letters = rng.choice(rows)
        yield " ".join("".join(rng.choices(letters, k=rng.randint(2, 9))) for _ in range(rng.randint(1, 5)))
        for words in rng.sample(foreign, 2):
            start = rng.randrange(len(words) - 2)
            yield " ".join(words[start:] if rng.random() < 0.5 else rng.sample(words, len(words) - start))


def _labelled_reviews(reviews: pd.DataFrame) -> pd.DataFrame:
    """Stars belong to a whole review: they label a sentence only where its own words do not disagree."""
    side = np.sign(reviews.stars - 3)
    tone = reviews.text.map(lambda text: vader().polarity_scores(text)["compound"])
    agrees = (side * tone > 0.2) | ((reviews.stars == 1) & (reviews.source == "cebab") & (tone < 0.2))
    by_stars = side.map({1: "positive", -1: "negative"})
    weight = ((reviews.stars - 3).abs() / 2).fillna(0.6)
    strength = 0.75 * reviews.text.map(word_strength) + 0.25 * weight
    label = reviews.label.fillna(by_stars.where(agrees)).fillna("")
    return reviews.assign(
        label=label, side=reviews.label.fillna(by_stars), strength=strength.where(label != "neutral", 0.0)
    )


def _balanced(rows: pd.DataFrame, by: str, each: int, seed: int) -> pd.DataFrame:
    return rows[rows[by].isin(list(OPPOSITE))].sample(frac=1, random_state=seed).groupby(by).head(each)


def _levelled(rows: pd.DataFrame) -> pd.DataFrame:
    """Move complaints halfway to the strengths of praise, rank for rank.

    Word lists miss most ways to complain, so unmoved, praise fills the tail; moved all the way, "bad" is extreme.
    """
    negative, praise = rows.label == "negative", rows.strength[rows.label == "positive"]
    ranks = rows.strength.where(negative).rank(pct=True).fillna(0)
    return rows.assign(strength=rows.strength.mask(negative, (rows.strength + np.quantile(praise, ranks)) / 2))


def sentiment_tables(kotzias: Path, reviews: Path, pairs: Path, seed: int = 0) -> dict[str, pd.DataFrame]:
    """By name: the training table, 2,000 sentences of other reviews for calibration, and the held-out quarters."""
    rng = random.Random(seed)
    paper = read_kotzias(kotzias)
    own = paper[~paper.held_out].assign(strength=lambda rows: 0.75 * rows.text.map(word_strength) + 0.25 * 0.8)

    public = _labelled_reviews(pd.read_csv(reviews).drop_duplicates("text"))
    spare = public.review_id.isin(public.review_id.drop_duplicates().sample(frac=0.2, random_state=seed))
    quota = {"dynasent": 200, "cebab": 600, "clothing": 200}
    calibration = pd.concat(_balanced(public[spare & (public.source == s)], "side", n, seed) for s, n in quota.items())
    dynasent, cebab, clothing = (public[~spare & (public.source == source)] for source in quota)

    everyday = pd.read_csv(pairs).query("source == 'tatoeba'").a.drop_duplicates().sample(frac=1, random_state=seed)
    everyday = everyday[everyday.map(word_strength) == 0]
    questions = everyday[everyday.str.endswith("?")]
    foreign = [line.split() for line in bundled("assets/foreign.txt").read_text("utf-8").splitlines()]
    noise = _nonsense(rng, foreign)
    neutral = [*everyday.head(700), *questions.tail(400), *(next(noise) for _ in range(600))]
    neutral += [_asked(rng) for _ in range(200)]
    made = [_graded(rng) for _ in range(2500)] + [(text, "neutral", 0.0) for text in neutral]

    columns = ["text", "label", "strength"]
    parts = [own, own, dynasent, _balanced(cebab, "label", 1500, seed), _balanced(clothing, "label", 800, seed)]
    training = pd.concat([*map(_levelled, parts), pd.DataFrame(made, columns=columns)], ignore_index=True)
    unseen = set(paper[paper.held_out].text.map(fingerprint)) | set(calibration.text.map(fingerprint))
    return {
        "train": training[~training.text.map(fingerprint).isin(unseen)][columns],
        "calibration": calibration[columns],
        **{source: paper[paper.held_out & (paper.source == source)][["text", "label"]] for source in KOTZIAS},
    }
