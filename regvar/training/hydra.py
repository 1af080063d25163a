"""Algorithm 2: trains G_ext and G_bulk on the codes of a finished Orthrus."""

import math
import random
from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from regvar.models.backbone import pad
from regvar.models.checkpoint import Checkpoint
from regvar.models.hydra import FULL_REWORDING, TURN_REWORDING, Hydra, HydraConfig
from regvar.models.orthrus import log_angle, sup_norm
from regvar.models.pretrained import adapter_of, attach_adapter, device, mixed_precision
from regvar.text import change
from regvar.training import team
from regvar.training.loop import Losses, Run, digest, run_steps, seeded
from regvar.training.pairs import PairSampler

TURNED, MOVED = 0.24, 0.12  # shares of the examples: opposites; paraphrases under the angle of a like sentence
CONE_SENTENCES = 200
STEPS_PER_CHUNK = 16  # examples are drawn, encoded and sorted by length this many steps at a time


@dataclass(frozen=True)
class HydraRecipe:
    examples: int = 100_000
    batch_size: int = 64
    learning_rate: float = 3e-3
    seed: int = 0


@dataclass(frozen=True)
class Example:
    source: list[int]
    target: list[int]
    own: Tensor  # the source's code
    z: Tensor  # as long as that, at the angle that the decoder is to follow
    lam: float  # the target's norm over the source's
    reword: float


def train_hydra(checkpoint: Checkpoint, sampler: PairSampler, recipe: HydraRecipe, run: Run) -> Checkpoint:
    """The checkpoint with a decoder for its code. If it has one already, training goes on from that."""
    earlier = checkpoint.hydra
    with seeded(recipe.seed):
        config = earlier.config if earlier else HydraConfig(dim=checkpoint.orthrus.config.dim)
        hydra = Hydra(replace(config, turns=checkpoint.orthrus.config.is_sentiment))
        attach_adapter(hydra.t5, hydra.config.lora_rank, earlier.adapter if earlier else None)
    if earlier:
        hydra.steering.load_state_dict(earlier.steering.state_dict(), strict=False)  # it may not have had `turn`
    if hydra.config.turns:
        hydra.steering.cones.copy_(_cones(checkpoint, sampler, random.Random(recipe.seed)))
    hydra.steering.shortlist.copy_(_shortlist(hydra, sampler, random.Random(recipe.seed)))
    weights = [weight for weight in hydra.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, recipe.learning_rate, betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    history, half = checkpoint.training.get("hydra", []), max(recipe.batch_size // team.size() // 2, 1)

    @lru_cache(maxsize=1)
    def chunk(number: int) -> list[list[Example]]:
        """Runs of examples of like length, which need little padding. Each is half of this process's batch."""
        rng = random.Random(f"{recipe.seed} {len(history)} {team.rank()} {number}")
        examples: list[Example] = []
        while missing := STEPS_PER_CHUNK * 2 * half - len(examples):
            examples += _examples(checkpoint, hydra, sampler, missing, rng)
        examples.sort(key=lambda example: len(example.source) + len(example.target))
        return [examples[i : i + half] for i in range(0, len(examples), half)]

    def take_step(step: int) -> Losses:
        runs, i = chunk(step // STEPS_PER_CHUNK), step % STEPS_PER_CHUNK
        pieces = runs[i], runs[-1 - i]  # short examples and long ones, so that steps are alike
        tokens, total = sum(len(example.target) for piece in pieces for example in piece), 0.0
        hydra.zero_grad()
        for piece in pieces:
            with mixed_precision():
                loss = _nll(checkpoint, hydra, piece) / tokens
            loss.backward()
            total += loss.item()
        team.average_gradients(weights)
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        return {"nll": total}

    job = digest(asdict(recipe), sampler.pairs, sampler.sentences, checkpoint.training)
    run_steps("Hydra", math.ceil(recipe.examples / recipe.batch_size), take_step, [optimizer], job, run)

    trained = Hydra(hydra.config, {name: weight.half() for name, weight in adapter_of(hydra.t5).items()})
    trained.steering.load_state_dict(hydra.steering.state_dict())
    record = {
        "recipe": asdict(recipe),
        "pairs": len(sampler.pairs),
        "sentences": len(sampler.sentences),
        "processes": team.size(),
    }
    training = checkpoint.training | {"hydra": [*history, record]}
    return replace(checkpoint, hydra=trained.frozen(), training=training)


def _shortlist(hydra: Hydra, sampler: PairSampler, rng: random.Random) -> Tensor:
    """The tokens that targets most often have beyond their sources'; then the most common of all."""
    draws = [*[sampler.draw] * 5, *[sampler.draw_turned] * hydra.config.turns] * min(4 * len(sampler.pairs), 3000)
    sources, targets = zip(*(draw(rng) for draw in draws), strict=True)
    counts: Counter[int] = Counter({hydra.t5.config.eos_token_id: 10**9})
    if known := set(hydra.steering.shortlist.tolist()) - {0}:  # a few new pairs must not cost it the words that it had
        counts.update(dict.fromkeys(sorted(known), 50))
    for source, target in zip(hydra.tokenize(list(sources)), hydra.tokenize(list(targets)), strict=True):
        counts.update({token: 1 if token in source else 100 for token in target})
    common = [token for token, _ in counts.most_common(hydra.config.shortlist)]
    return torch.tensor(common + common[:1] * (hydra.config.shortlist - len(common)))


def _cones(checkpoint: Checkpoint, sampler: PairSampler, rng: random.Random) -> Tensor:
    texts = [text for _ in range(CONE_SENTENCES) for text in sampler.draw_turned(rng)]
    z = checkpoint.orthrus.code(checkpoint.backbone(texts))
    weights = checkpoint.orthrus.logits(z).softmax(dim=1).T ** 4  # the clearest count most
    centres = (weights @ log_angle(z) / weights.sum(dim=1, keepdim=True)).exp()
    return centres / sup_norm(centres)[:, None]


@torch.no_grad()
def _examples(checkpoint: Checkpoint, hydra: Hydra, sampler: PairSampler, n: int, rng: random.Random) -> list[Example]:
    turning = [hydra.config.turns and rng.random() < TURNED for _ in range(n)]
    texts = [text for turns in turning for text in (sampler.draw_turned if turns else sampler.draw)(rng)]
    z = checkpoint.orthrus.code(checkpoint.backbone(texts))
    norms, labels = sup_norm(z).tolist(), checkpoint.orthrus.logits(z).argmax(dim=1).tolist()
    ids, angles, examples = hydra.tokenize(texts), z / sup_norm(z)[:, None], []
    for turns, a, b in zip(turning, range(0, 2 * n, 2), range(1, 2 * n, 2), strict=True):
        angle, lam = angles[a], norms[b] / norms[a]
        if turns and labels[a] == labels[b]:  # the rules failed to turn it
            continue
        if turns:
            angle, lam = rng.choice([angles[b], hydra.steering.cones[labels[b]]]), 1.0
        elif hydra.config.turns and rng.random() < MOVED:  # so that it is the cone that counts, and not any move
            angle = angles[rng.choice([i for i, label in enumerate(labels) if label == labels[a]])]
        reword = TURN_REWORDING if turns else min(1.0, change(texts[a], texts[b]) / FULL_REWORDING)
        examples.append(Example(ids[a], ids[b], z[a], norms[a] * angle, lam, reword))
    return examples


def _nll(checkpoint: Checkpoint, hydra: Hydra, examples: list[Example]) -> Tensor:
    """ℓ_gen, summed over the targets' tokens. Each example goes to G_ext or G_bulk by its source's norm."""
    start = hydra.t5.config.decoder_start_token_id
    source, source_mask = pad([example.source for example in examples], start)
    target, real = pad([example.target for example in examples], start)
    own, z = torch.stack([example.own for example in examples]), torch.stack([example.z for example in examples])
    lam, reword = torch.tensor([[example.lam, example.reword] for example in examples], device=device()).T
    condition = hydra.steering(own, z, checkpoint.orthrus.is_extreme(z), lam, reword)
    written = F.pad(target[:, :-1], (1, 0), value=start)
    states = hydra.states(written, condition, hydra.read(source, source_mask), source_mask)
    ids, output_layer = hydra.vocabulary(source, target)
    return F.cross_entropy(states[real] @ output_layer, torch.searchsorted(ids, target[real]), reduction="sum")
