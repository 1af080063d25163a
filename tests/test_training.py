import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from conftest import free_port

import regvar
from regvar import RegvarError
from regvar.evt import hill
from regvar.files import EXAMPLES
from regvar.models.critic import load_critic
from regvar.models.parsing import Parsed
from regvar.pipeline import Model
from regvar.training import loop
from regvar.training.algorithm1 import split_by_norm
from regvar.training.faults import spoiled, unspoiled
from regvar.training.hydra import HydraRecipe, train_hydra
from regvar.training.loop import Run
from regvar.training.orthrus import Labelled, train_orthrus
from regvar.training.pairs import PairSampler
from regvar.training.recipes import RECIPES

PAIRS = [
    (f"The {noun} was {word}.", f"{word.capitalize()} {noun}.")
    for noun in ("room", "soup", "phone")
    for word in ("good", "terrible", "clean", "cheap")
]


class Killed(Exception):
    pass


@pytest.fixture
def interrupted(tmp_path, monkeypatch):
    """Runs a trainer until step `at`, then again from its saved state. Returns its result and the steps then taken."""
    monkeypatch.setattr(loop, "SAVE_EVERY_SECONDS", 0)

    def run(train, at, then=None):
        def kill(stage, done, total, losses):
            if done == at:
                raise Killed

        with pytest.raises(Killed):
            train(Run(tmp_path / "state", kill))
        steps = []
        return (then or train)(Run(tmp_path / "state", lambda stage, done, total, losses: steps.append(done))), steps

    return run


def same_weights(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[name], second[name]) for name in first)


def test_a_batch_is_split_by_its_sup_norm():
    extreme, bulk = split_by_norm(torch.tensor([[3.0, 3], [1, 9], [4, 1], [2, 2]]), kappa=0.5)
    assert (extreme.tolist(), bulk.tolist()) == ([1, 2], [0, 3])


def test_the_quick_recipe_learns_many_labels_and_a_heavy_tail(topic_model, examples):
    analyses = topic_model.analyze(examples.texts()[400:])
    right = np.array([a.label for a in analyses]) == examples.labels("topic")[400:]
    extreme = np.array([a.extreme for a in analyses])
    assert topic_model.labels == ["film", "food", "hotel", "product"]
    assert right.mean() > 0.75 and right[extreme].mean() > right[~extreme].mean()
    assert 0.12 < extreme.mean() < 0.4
    assert 0.6 < hill([a.norm for a in analyses]) < 1.6
    assert list(topic_model.place(analyses)) == ["linear"]


def test_the_paper_recipe_takes_its_threshold_from_the_training_rows(tiny_encoder, examples):
    texts = examples.texts()[:200]
    trained = regvar.train(texts, examples.labels()[:200], "paper", backbone=tiny_encoder, epochs=20)
    assert sum(a.extreme for a in trained.analyze(texts)) == 50
    near, far = trained.dilate(texts[0], [1, 20])
    assert near.heads["ext"] != pytest.approx(far.heads["ext"], abs=1e-3)  # nothing makes this C_ext angular


def test_the_default_recipe_tunes_the_encoder_and_ranks_by_strength(tiny_encoder, examples, tmp_path):
    texts, strengths = examples.texts(), examples.numbers("strength")
    rows = Labelled(
        [*texts, *map(str, range(1000, 1060))], [*examples.labels(), *["None"] * 60], [*strengths, *[0] * 60]
    )
    trained = Model(train_orthrus(rows, RECIPES["default"].adjusted(tiny_encoder, epochs=30), Run(), neutral="none"))
    trained.save(tmp_path)
    reopened = regvar.load(tmp_path)
    analyses = reopened.analyze(texts)
    assert [a.norm for a in analyses] == [a.norm for a in trained.analyze(texts)]
    assert reopened.labels == ["negative", "positive"]
    assert any(weight.any() for name, weight in reopened.checkpoint.backbone.adapter.items() if "lora_B" in name)
    assert np.corrcoef(np.log([a.norm for a in analyses]), strengths)[0, 1] > 0.3
    assert list(reopened.place(analyses)) == ["linear", "umap"]


def test_labels_are_matched_whatever_their_case_and_blanks_are_unknown(tiny_encoder, examples):
    labels = ["Yes", "yes ", "Yes", "no", None, float("nan"), "NO", "no"]
    assert regvar.train(examples.texts()[:8], labels, backbone=tiny_encoder, epochs=1).labels == ["no", "Yes"]


@pytest.mark.parametrize(
    ("texts", "labels", "cause"),
    [
        (list("abcd"), list("xxxx"), 'only "x"'),
        (list("abcd"), list("xy"), "4 texts and 2 labels"),
        (list("ab"), list("xy"), "got 2"),
        ([], [], "found 0"),
    ],
)
def test_data_that_cannot_be_trained_on_is_refused(texts, labels, cause):
    with pytest.raises(RegvarError, match=cause):
        regvar.train(texts, labels)


@pytest.fixture
def small_orthrus(tiny_encoder, examples):
    def train(run, seed=0):
        recipe = RECIPES["default"].adjusted(tiny_encoder, epochs=3, umap=False, seed=seed)
        return train_orthrus(Labelled(examples.texts()[:160], examples.labels()[:160]), recipe, run)

    return train


def test_a_killed_orthrus_resumes_to_the_same_weights(small_orthrus, interrupted):
    state = torch.get_rng_state()
    whole, (resumed, steps) = small_orthrus(Run()), interrupted(small_orthrus, at=4)
    assert steps == [5, 6]
    assert same_weights(whole.orthrus.state_dict(), resumed.orthrus.state_dict())
    assert same_weights(whole.backbone.adapter, resumed.backbone.adapter)
    assert torch.equal(state, torch.get_rng_state())


def test_the_state_of_another_job_is_not_resumed(small_orthrus, interrupted):
    _, steps = interrupted(small_orthrus, at=4, then=lambda run: small_orthrus(run, seed=1))
    assert steps == [1, 2, 3, 4, 5, 6]


def test_hydra_learns_and_resumes_to_the_same_weights(model, interrupted):
    def train(run):
        return train_hydra(
            replace(model.checkpoint, hydra=None), PairSampler(PAIRS), HydraRecipe(examples=16, batch_size=2), run
        )

    losses = []
    whole = train(Run(progress=lambda stage, done, total, latest: losses.append(latest["nll"])))
    resumed, steps = interrupted(train, at=6)
    assert np.mean(losses[-3:]) < np.mean(losses[:3])
    assert steps == [7, 8]
    assert same_weights(whole.hydra.adapter, resumed.hydra.adapter)
    assert same_weights(whole.hydra.steering.state_dict(), resumed.hydra.steering.state_dict())
    for decoder in (whole.hydra.steering.g_ext, whole.hydra.steering.g_bulk):
        assert decoder.norm[-1].weight.any()  # each region's decoder was trained


def test_two_processes_train_one_hydra_for_a_users_code(topic_model, tmp_path):
    topic_model.save(tmp_path)
    (tmp_path / "pairs.csv").write_text("a,b\n" + "".join(f"{a},{b}\n" for a, b in PAIRS))
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"]
    launch += ["--main_process_ip=127.0.0.1", f"--main_process_port={free_port()}"]
    command = ["train", "hydra", "pairs.csv", "--checkpoint", ".", "-o", ".", "--examples", "32"]
    subprocess.run([*launch, "-m", "regvar", *command], cwd=tmp_path, check=True)
    checkpoint = regvar.load(tmp_path).checkpoint
    assert checkpoint.hydra and checkpoint.training["hydra"][0]["processes"] == 2
    assert checkpoint.orthrus.config.labels == topic_model.labels
    assert not list(tmp_path.glob("*.resume"))


def test_only_pairs_that_the_guard_would_pass_are_taught():
    sampler = PairSampler(
        [("I did not like it.", "I liked it."), ("The room was not clean.", "Not a clean room."), ("", "")]
    )
    rng = random.Random(0)
    for source, target in (sampler.draw(rng) for _ in range(50)):
        assert Parsed.of(source).words.count("not") == Parsed.of(target).words.count("not") > 0
    with pytest.raises(RegvarError, match="None of the 1 pairs"):
        PairSampler([("Good soup.", "Good soup and cold bread.")])


def test_a_spoilt_sentence_differs_from_its_source_at_the_marked_words():
    rng, text = random.Random(0), "Why has the parcel that I ordered not arrived?"
    clean = [word for word, _ in unspoiled(text)]
    for spoilt in (spoiled(text, rng) for _ in range(200)):
        first = next(i for i, (word, _) in enumerate(spoilt) if word != clean[i])
        assert any(faulty for _, faulty in spoilt[max(first - 1, 0) : first + 1])


def test_the_critic_trains_and_reopens(run, tmp_path):
    assert run("train", "critic", EXAMPLES, "-o", tmp_path, "--examples", 128)[0] == 0
    assert [file.name for file in tmp_path.iterdir()] == ["critic.safetensors"]
    critic = load_critic(tmp_path / "critic.safetensors")
    assert any(weight.any() for name, weight in critic.backbone.adapter.items() if "lora_B" in name)
    assert critic([("Good soup.", "Good soup."), ("Good soup.", "Soup the good.")]).sign().tolist() == [0, 1]


def test_an_mpnet_can_be_the_backbone(model, tmp_path):
    tokenizer = model.checkpoint.backbone.tokenizer
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    transformers.MPNetModel(transformers.MPNetConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    trained = regvar.train(["Good.", "Fine.", "Bad.", "Poor."], list("aabb"), backbone=str(tmp_path), recipe="paper")
    assert [a.label for a in trained.analyze(["Good.", "Bad."])] == ["a", "b"]
