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
from regvar.models.hydra import FULL_REWORDING, Hydra, HydraConfig
from regvar.models.orthrus import sup_norm
from regvar.models.pretrained import adapter_of, attach_adapter, device, mixed_precision
from regvar.text import change
from regvar.training import team
from regvar.training.loop import Losses, Run, digest, run_steps, seeded
from regvar.training.pairs import PairSampler, masked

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
    z: Tensor  # the source's code
    lam: float  # the target's norm over the source's
    reword: float


def train_hydra(checkpoint: Checkpoint, sampler: PairSampler, recipe: HydraRecipe, run: Run) -> Checkpoint:
    """The checkpoint with a decoder for its code. If it has one already, training goes on from that."""
    earlier = checkpoint.hydra
    with seeded(recipe.seed):
        hydra = Hydra(earlier.config if earlier else HydraConfig(dim=checkpoint.orthrus.config.dim))
        attach_adapter(hydra.t5, hydra.config.lora_rank, earlier.adapter if earlier else None)
    if earlier:
        hydra.steering.load_state_dict(earlier.steering.state_dict())
    hydra.steering.shortlist.copy_(_shortlist(hydra, sampler, random.Random(recipe.seed)))
    weights = [weight for weight in hydra.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, recipe.learning_rate, betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    history, half = checkpoint.training.get("hydra", []), max(recipe.batch_size // team.size() // 2, 1)

    @lru_cache(maxsize=1)
    def chunk(number: int) -> list[list[Example]]:
        """Runs of examples of like length, which need little padding. Each is half of this process's batch."""
        rng = random.Random(f"{recipe.seed} {len(history)} {team.rank()} {number}")
        examples = _examples(checkpoint, hydra, sampler, STEPS_PER_CHUNK * 2 * half, rng)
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
    sources, targets = zip(*(sampler.draw(rng) for _ in range(min(20 * len(sampler.pairs), 30_000))), strict=True)
    counts: Counter[int] = Counter({hydra.t5.config.eos_token_id: 10**9})
    if known := set(hydra.steering.shortlist.tolist()) - {0}:  # a few new pairs must not cost it the words that it had
        counts.update(dict.fromkeys(sorted(known), 50))
    for source, target in zip(hydra.tokenize(list(sources)), hydra.tokenize(list(targets)), strict=True):
        counts.update({token: 1 if token in source else 100 for token in target})
    common = [token for token, _ in counts.most_common(hydra.config.shortlist)]
    return torch.tensor(common + common[:1] * (hydra.config.shortlist - len(common)))


@torch.no_grad()
def _examples(checkpoint: Checkpoint, hydra: Hydra, sampler: PairSampler, n: int, rng: random.Random) -> list[Example]:
    texts = [text for _ in range(n) for text in sampler.draw(rng)]
    z = checkpoint.orthrus.code(checkpoint.backbone(texts))
    norms, ids, examples = sup_norm(z).tolist(), hydra.tokenize(texts), []
    for i in range(0, 2 * n, 2):
        # λ is never below 1 in use, so most pairs are read from the weaker sentence to the stronger.
        a, b = sorted((i, i + 1), key=norms.__getitem__, reverse=rng.random() < 0.15)
        source = hydra.tokenize([masked(texts[a])])[0] if rng.random() < 0.04 else ids[a]
        reword = min(1.0, change(texts[a], texts[b]) / FULL_REWORDING)
        examples.append(Example(source, ids[b], z[a], norms[b] / norms[a], reword))
    return examples


def _nll(checkpoint: Checkpoint, hydra: Hydra, examples: list[Example]) -> Tensor:
    """ℓ_gen, summed over the targets' tokens. Each example goes to G_ext or G_bulk by its source's norm."""
    start = hydra.t5.config.decoder_start_token_id
    source, source_mask = pad([example.source for example in examples], start)
    target, real = pad([example.target for example in examples], start)
    z = torch.stack([example.z for example in examples])
    lam, reword = torch.tensor([[example.lam, example.reword] for example in examples], device=device()).T
    condition = hydra.steering(z, checkpoint.orthrus.is_extreme(z), lam, reword)
    written = F.pad(target[:, :-1], (1, 0), value=start)
    states = hydra.states(written, condition, hydra.read(source, source_mask), source_mask)
    ids, output_layer = hydra.vocabulary(source, target)
    return F.cross_entropy(states[real] @ output_layer, torch.searchsorted(ids, target[real]), reduction="sum")
