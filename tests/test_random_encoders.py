import numpy as np
import pytest
import torch

import regvar
from regvar import RegvarError
from regvar.models.encoders import frozen_encoder
from regvar.models.word_vectors import WordVectors

KINDS = ["boe", "borep", "borep-relu", "bilstm", "esn,leak=0.3,sparsity=0.5"]
TEXTS = ["the soup was good", "the soup was cold , was it not", "the soup", "good", "", "zzz", "the soup was good"]
WORDS = ["the", "soup", "was", "good", "cold", "n't", "Paris", "at name@home"]


@pytest.fixture
def glove(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(len(WORDS), 6)).round(3)
    lines = [f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, vectors, strict=True)]
    (path := tmp_path / "my, vectors.txt").write_text("".join(lines))
    return path


def encoder(kind, glove, **settings):
    options = "".join(f",{name}={value}" for name, value in ({"dim": 16} | settings).items())
    return frozen_encoder(f"random:{kind}{options},vectors={glove}")


@pytest.mark.parametrize("pooling", ["max", "mean", "sum"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_vector_does_not_depend_on_the_other_texts(kind, pooling, glove):
    encode = encoder(kind, glove, pooling=pooling)
    together = encode(TEXTS)
    assert together.shape == (len(TEXTS), 6 if kind == "boe" else 16) and together.isfinite().all()
    assert torch.allclose(together, torch.cat([encode([text]) for text in TEXTS]), atol=1e-5)
    assert encode([]).shape == (0, together.shape[1])


@pytest.mark.parametrize("kind", KINDS[1:])
def test_the_seed_alone_decides_the_weights(kind, glove):
    state = torch.get_rng_state()
    first, again, other = (encoder(kind, glove, seed=seed)(TEXTS) for seed in (1, 1, 2))
    assert torch.equal(first, again) and not torch.allclose(first, other)
    assert torch.equal(state, torch.get_rng_state())


def test_only_the_recurrent_encoders_see_word_order(glove):
    pairs = {kind: encoder(kind, glove)(["soup was good", "good was soup"]) for kind in KINDS}
    assert [torch.allclose(*pair, atol=1e-6) for pair in pairs.values()] == [True, True, True, False, False]


def test_the_bilstm_is_torchs_own_with_the_same_weights(glove):
    ours, stream, stock = encoder("bilstm", glove), np.random.RandomState(0), torch.nn.LSTM(6, 8, bidirectional=True)
    gates = torch.arange(32).view(4, 8)[[0, 1, 3, 2]].flatten()  # torch has the output gate last
    for side in ("", "_reverse"):
        getattr(stock, f"bias_hh_l0{side}").data.zero_()
        for name, shape in (("weight_ih", (6, 32)), ("weight_hh", (8, 32)), ("bias_ih", (32,))):
            drawn = torch.tensor(stream.uniform(-(8**-0.5), 8**-0.5, shape).T, dtype=torch.float32)
            getattr(stock, f"{name}_l0{side}").data = drawn[gates]
    states = stock(ours.words.table[ours.words.rows(TEXTS[1:2])[0]])[0]
    assert torch.allclose(ours(TEXTS)[1], states.amax(dim=0), atol=1e-5)


def test_the_poolings_agree_and_unknown_words_are_zero(glove):
    total, mean = (
        encoder("borep", glove, pooling=pooling)(["the soup zzz", "the soup"]) for pooling in ("sum", "mean")
    )
    assert torch.allclose(total[0], total[1]) and torch.allclose(total[0], 3 * mean[0], atol=1e-6)


def test_word2vec_and_glove_files_give_the_same_vectors(glove, tmp_path):
    content = f"\ufeff{len(WORDS)} 6\n{glove.read_text()}\n".replace("\n", " \r\n")
    (tmp_path / "w2v.txt").write_bytes(content.encode())
    ours, theirs = WordVectors.of_file(glove), WordVectors.of_file(tmp_path / "w2v.txt")
    assert torch.equal(ours.table, theirs.table)
    assert ours.rows(["The soup wasn't GOOD, Paris"]) == [[0, 1, 2, 5, 3, len(WORDS), 6]]


@pytest.mark.parametrize("content", [b"", b"just some words\n", b"a 1 2\nb 1\n", b"a 1 nan\n", b"a \xff\xfe 1\n"])
def test_a_file_that_holds_no_vectors_is_named(content, tmp_path):
    (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(RegvarError, match="bad.txt"):
        WordVectors.of_file(tmp_path / "bad.txt")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gru", "check kind"), ("esn,dim=7", "check dim"), ("boe,colour=red", "colour"), ("esn,dim=20000", "at most")],
)
def test_a_wrong_setting_is_named(name, cause):
    with pytest.raises(RegvarError, match=cause):
        frozen_encoder(f"random:{name}")


def test_orthrus_trains_on_a_random_encoder_and_reopens(examples, tmp_path):
    texts, labels = examples.texts(), examples.labels("topic")
    trained = regvar.train(texts[::2], labels[::2], "paper", backbone="random:borep,dim=512", epochs=15)
    trained.save(tmp_path)
    before, after = trained.analyze(texts[1::2]), regvar.load(tmp_path).analyze(texts[1::2])
    assert [a.summary() for a in before] == [a.summary() for a in after]
    assert np.mean([a.label == label for a, label in zip(after, labels[1::2], strict=True)]) > 0.45  # of four labels
    with pytest.raises(RegvarError, match="never tuned"):
        regvar.train(texts, labels, "default", backbone="random:boe")


def test_a_model_refuses_word_vectors_other_than_its_own(glove, tmp_path):
    texts = ["good", "soup was good", "cold", "soup was cold"]
    regvar.train(texts, "aabb", "paper", backbone=f"random:esn,dim=8,vectors={glove}", epochs=1).save(
        tmp_path / "model"
    )
    assert regvar.load(tmp_path / "model").labels == ["a", "b"]
    glove.write_text(glove.read_text().replace("1", "2"))
    with pytest.raises(RegvarError, match="not those that the model was trained on"):
        regvar.load(tmp_path / "model")


def test_the_random_transformer_keeps_only_the_embeddings(tiny_encoder):
    trained, random = frozen_encoder(tiny_encoder), frozen_encoder(f"random:transformer,vectors={tiny_encoder}")
    assert torch.equal(*(each.model.get_input_embeddings().weight for each in (trained, random)))
    assert not torch.allclose(trained(TEXTS), random(TEXTS), atol=1e-4)
