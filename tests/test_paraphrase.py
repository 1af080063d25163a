import random
from statistics import mean, median

import numpy as np
import pytest
import torch

from regvar import RegvarError
from regvar.models import threads
from regvar.models.backbone import pad
from regvar.models.fluency import reader
from regvar.models.hydra import Hydra
from regvar.models.lattice import Lattice, Search, Source
from regvar.models.stepping import Steps
from regvar.text import change, fingerprint, words


def texts_of(outputs):
    return [[paraphrase.text for paraphrase in found] for found in outputs]


def test_outputs_are_distinct_and_keep_the_label(model, examples):
    sources = model.analyze(examples.texts()[:16])
    outputs = model.paraphrase([source.text for source in sources], n=3)
    assert sum(map(bool, outputs)) >= 12
    for source, found in zip(sources, outputs, strict=True):
        assert len(found) <= 3
        assert len({fingerprint(text) for text in [source.text, *(p.text for p in found)]}) == len(found) + 1
        for paraphrase, analysis in zip(found, model.analyze([p.text for p in found]), strict=True):
            assert (paraphrase.lam, paraphrase.label, analysis.label) == (1.3, source.label, source.label)
            assert paraphrase.norm == pytest.approx(analysis.norm, rel=1e-3)


def test_lambda_first_rewords_and_then_strengthens(model, examples):
    sources = model.analyze(examples.texts()[20:30])

    def made(lam):
        outputs = model.paraphrase([source.text for source in sources], lam)
        return [(source, found[0]) for source, found in zip(sources, outputs, strict=True) if found]

    little, much = (mean(change(source.text, out.text) for source, out in made(lam)) for lam in (1.1, 1.5))
    assert much > little + 0.1
    assert median(out.norm / source.norm for source, out in made(8)) > 1.2


def test_the_sweep_is_paraphrase_at_each_lambda(model):
    sweep = model.sweep("Great fries.")
    assert list(sweep) == [1.1, 1.3, 1.5, 3, 8, 20]
    assert texts_of([sweep[1.5]]) == texts_of(model.paraphrase(["Great fries."], 1.5, n=3))
    assert sweep[20]
    for paraphrase in sweep[20]:  # the paper's decoder stutters out here
        said = words(paraphrase.text)
        assert "fries" in said and len(set(said)) == len(said) <= 8


def test_a_far_lambda_does_not_make_do_with_a_near_ones_paraphrases(model):
    sweep = model.sweep("The staff were friendly and the food was good.")  # its first search fails for most λ
    assert sweep[1.1][0].text != sweep[1.5][0].text and sweep[20][0].norm > 2 * sweep[1.1][0].norm


def test_a_seed_repeats_whatever_the_batch_and_leaves_global_state_alone(model, examples):
    texts = examples.texts()[:6]
    before = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    together = texts_of(model.paraphrase(texts, n=2, seed=7))
    assert together == [texts_of(model.paraphrase([text], n=2, seed=7))[0] for text in texts]
    assert before == (random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist())


def test_two_threads_write_what_one_does(model, examples, monkeypatch):
    texts, before = examples.texts()[:6], torch.get_num_threads()
    expected = texts_of(model.paraphrase(texts, n=2))
    monkeypatch.setattr(threads, "MIN_ITEMS", 2)
    torch.set_num_threads(2)
    try:
        assert texts_of(model.paraphrase(texts, n=2)) == expected and torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize(
    ("source", "kept"),
    [
        ("I don't think $4.50 is fair.", ["$4.50"]),
        ("Loved the 小笼包 🥟 at Café Zoë", ["小笼包 🥟", "Café Zoë"]),
        ("The support at help@example.com was very good.", ["help@example.com"]),
        ('The "deluxe" room was tiny.', ['"deluxe"']),
    ],
)
def test_prices_names_and_other_scripts_survive(model, source, kept):
    (outputs,) = texts_of(model.paraphrase([source], n=4))
    assert outputs
    for output in outputs:
        assert all(piece in output for piece in kept)
        assert not any(debris in output for debris in ("<unk>", "extra_id", " ' ", "4 . 50"))


def test_stepping_gives_the_states_that_the_decoder_was_trained_on(model):
    frozen = model.checkpoint.hydra
    plain = Hydra(frozen.config, frozen.adapter)
    ids, mask = pad(plain.tokenize(["Good soup.", "The room was rather dirty."]), 0)
    written, condition = torch.tensor([[0, 37, 562], [0, 37, 5759], [0, 1804, 5759]]), torch.ones(3, 512)
    request, beam = torch.tensor([1, 1, 0]), torch.tensor([0, 1, 0])
    with torch.no_grad():
        expected = plain.states(written, condition, plain.read(ids, mask)[request], mask[request])[:, -1]
        step = Steps(frozen.decoder, frozen.read(ids, mask), mask, torch.arange(2), beams=2, steps=3)
        for i, (rows, parents) in enumerate([([0, 2], [0, 1]), ([0, 2], [0, 1]), ([0, 1, 2], [0, 0, 1])]):
            inputs = frozen.inputs(written[rows, i], condition[rows])
            states = step(inputs, torch.tensor(parents), request[rows], beam[rows])
    assert torch.cosine_similarity(states, expected).min() > 0.9999


def walked(table, claims, width=4):
    """The lattice of a stand-in decoder that reads only the last token, and how many beams it paid for."""
    source = Source((), tuple(map(frozenset, claims)), frozenset())
    lattice, paid = Lattice(source, Search(width, 5, 20, 0), 0, [0] * 99, 0, 1), 0
    while lattice.beams:
        paid += len(lattice.beams)
        lattice.advance([table[beam.token].items() for beam in lattice.beams])
    return {draft.tokens: draft.log_probability for draft in lattice.drafts()}, paid


def test_beams_that_meet_again_are_decoded_once_and_give_every_mixture():
    table = {0: {2: -0.5, 3: -1}, 2: {4: 0}, 3: {9: 0}, 9: {4: 0}, 4: {5: -0.25, 6: -2}, 5: {1: 0}, 6: {1: 0}}
    drafts, paid = walked(table, [{2, 9}, {4}, {5, 6}])
    assert drafts == {(2, 4, 5): -0.75, (2, 4, 6): -2.5, (3, 9, 4, 5): -1.25, (3, 9, 4, 6): -3}
    assert paid == len(table)


def test_a_decoder_that_goes_round_in_circles_ends():
    assert walked({0: {2: 0}, 2: {2: -0.1, 1: -1}}, [])[0].keys() == {(2,), (2, 2)}
    assert walked({0: {2: 0}, 2: {3: 0}, 3: {2: 0}}, [])[0] == {}


def test_fluency_is_the_same_whatever_else_is_read():
    read = reader()
    texts = ["The soup was good.", "The soup was was good.", "The soup", "Nice room.", "The soup was good."]
    together = read(texts)
    assert together == pytest.approx([read([text])[0] for text in texts], abs=1e-3)
    assert together[0] < together[1]


def test_a_text_is_rewritten_sentence_by_sentence(model):
    ((paraphrase,),) = model.paraphrase(
        ["The room was very clean. The staff were friendly.\n10/10\n\nI like this hotel."]
    )
    first, score, gap, last = paraphrase.text.split("\n")
    assert (score, gap) == ("10/10", "")
    assert "room" in first.lower() and "staff" in first.lower() and "hotel" in last
    assert last != "I like this hotel."


def test_a_sentence_too_long_for_the_decoder_is_rewritten_clause_by_clause(model):
    things = ["room", "lobby", "garden", "pool", "sauna", "terrace", "library", "kitchen"]
    source = ", and ".join(f"the {thing} on floor {i} was very nice" for i, thing in enumerate(things)) + "."
    ((paraphrase,),) = model.paraphrase([source])
    assert [word for word in words(paraphrase.text) if word in things] == things


def test_what_has_no_paraphrase_gets_an_empty_list(model):
    endless = "soup or " * 60 + "bread"
    outputs = model.paraphrase(["10/10", "!!!", "", "Das Essen war wirklich ausgezeichnet.", endless, "Good."])
    assert [bool(found) for found in outputs] == [False] * 5 + [True]


@pytest.mark.parametrize("lam", [0.99, 20.5, -1, float("nan"), "2", None])
def test_lambda_outside_its_range_is_refused(model, lam):
    with pytest.raises(RegvarError, match="from 1 to 20"):
        model.paraphrase(["Good."], lam)
    with pytest.raises(RegvarError, match="from 1 to 20"):
        model.dilate("Good.", [lam])


@pytest.mark.parametrize("n", [0, 21, 1.5])
def test_an_impossible_number_of_outputs_is_refused(model, n):
    with pytest.raises(RegvarError, match="whole number"):
        model.paraphrase(["Good."], n=n)


def test_a_users_model_borrows_the_decoder_and_guards_its_own_label(topic_model):
    (found,) = topic_model.paraphrase(["The acting in this movie is very good."], n=2)
    assert found and {paraphrase.label for paraphrase in found} == {"film"}


def test_steering_turns_the_sentiment_and_keeps_the_topic(model):
    topics = {"The soup was delicious.": "soup", "I hate this phone.": "phone", "The waiter was very rude.": "waiter"}
    topics["Love This Blender."] = "blender"
    for source, turned in zip(model.analyze(topics), model.steer(topics), strict=True):
        assert turned.label != source.label and topics[source.text] in turned.text.lower()
    assert model.steer(["10/10"]) == [None]
