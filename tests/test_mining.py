import itertools
import random

import pandas as pd

from regvar.data.lexicon import opposites, rewordings, topics
from regvar.models.parsing import NEGATIONS, Parsed
from regvar.models.rewording import offers
from regvar.models.rules import broken_rule
from regvar.training.edits import Usage, listed
from regvar.training.mining import mine
from regvar.training.turns import turned

CORPUS = """The soup was good.
The soup was excellent!
The soup was not good.
We bought a cheap lamp. My husband loved the lamp.
We purchased a cheap lamp.
My wife loved the lamp.
the soup was good
The train leaves at noon.
"""


def test_mining_finds_pairs_whose_verbs_and_strength_vary_and_no_others(run, tmp_path):
    (tmp_path / "corpus.txt").write_text(CORPUS)
    assert run("mine", tmp_path / "corpus.txt", "-o", tmp_path / "pairs.csv")[0] == 0
    pairs = {(a.lower().strip("."), b.lower().strip(".")) for a, b in pd.read_csv(tmp_path / "pairs.csv").to_numpy()}
    assert ("the soup was good", "the soup was excellent!") in pairs and len(pairs) == 2
    assert {"we bought a cheap lamp", "we purchased a cheap lamp"} in map(set, pairs)
    assert "is the input" in run("mine", tmp_path / "pairs.csv", "--text-column", "a", "-o", tmp_path / "pairs.csv")[0]
    (tmp_path / "corpus.txt").write_text("The soup was good.\nThe train leaves at noon.\n")
    assert "Bring more" in run("mine", tmp_path / "corpus.txt", "-o", tmp_path / "none.csv")[0]


def test_the_approximate_index_finds_planted_pairs_in_a_large_corpus():
    nouns = sorted({noun for group in topics().values() for noun in group if " " not in noun})
    triples = random.Random(0).sample(list(itertools.combinations(nouns, 3)), 4500)
    corpus = ["The {} near the {} and the {} was good.".format(*triple) for triple in triples]
    planted = {(text, text.replace("was good", "was superb")) for text in corpus[:100]}
    assert len(planted & set(mine(corpus + [b for _, b in planted]))) > 90


def test_a_rewording_is_offered_only_where_it_fits():
    def offered(text):
        return [offer.rewording.old for offer in offers(text)]

    assert offered("The place is near.") == ["place"]
    assert not offered("They place orders at Pizza Place, a place-holder.")
    assert not offered("I wanted a large.")


def test_the_rules_pass_nearly_every_listed_rewording_of_the_examples(examples):
    rng, usage = random.Random(0), Usage(examples.texts())
    pairs = [(text, listed(text, stronger, 1, usage, rng)) for text in examples.texts() for stronger in (False, True)]
    reasons = [broken_rule(a, b) for a, b in pairs if a != b]
    assert len(reasons) > 200 and reasons.count(None) > 0.9 * len(reasons)
    assert not any(opposites().get(r.old) in r.new for group in rewordings().values() for r in group)


def test_rules_turn_a_sentence_by_its_words_or_its_negation():
    rng = random.Random(0)
    assert turned("An awful, dirty room.", rng) == "A nice, clean room."
    assert turned("It wasn't worth it at all.", rng) == "It was worth it."
    assert turned("It works like a clock.", rng) == "It does not work like a clock."


def test_no_listed_rewording_adds_or_drops_a_negation():
    for rewording in (each for group in rewordings().values() for each in group):
        assert len({Parsed.of(text).count(NEGATIONS) for text in (rewording.old, *rewording.new)}) == 1, rewording
