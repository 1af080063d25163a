"""Trains the critic to find where real sentences were spoilt."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from regvar.errors import RegvarError
from regvar.models.backbone import Backbone, length_batches, pad
from regvar.models.critic import BACKBONE, LAYERS, Critic
from regvar.models.pretrained import adapter_of, attach_adapter
from regvar.training import team
from regvar.training.faults import spoiled, unspoiled
from regvar.training.loop import Losses, Run, digest, run_steps, seeded

MIN_WORDS, MAX_WORDS = 2, 24
QUESTIONS, CLEAN = 0.35, 0.2  # shares of the examples
STEP_TOKENS = 260  # a step's sentences are encoded in pieces this large, which wastes little on padding


@dataclass(frozen=True)
class CriticRecipe:
    examples: int = 100_000
    batch_size: int = 64
    learning_rate: float = 1.3e-3
    lora_rank: int = 32
    seed: int = 0


def train_critic(sources: Sequence[Sequence[str]], recipe: CriticRecipe, run: Run) -> tuple[Critic, dict[str, Tensor]]:
    """The critic and its adapter. Each source is drawn from equally often, and questions more often than they occur."""
    pools = [[text for text in texts if MIN_WORDS <= len(text.split()) <= MAX_WORDS] for texts in sources]
    if not all(pools):
        raise RegvarError(f"Each file needs sentences of {MIN_WORDS} to {MAX_WORDS} words.")
    questions = [text for pool in pools for text in pool if text.endswith("?")] or pools[0]
    with seeded(recipe.seed):
        critic = Critic(Backbone(BACKBONE, LAYERS))
        attach_adapter(critic.backbone.model, recipe.lora_rank)
    nn.init.constant_(critic.head.bias, -2.5)
    weights = [weight for weight in critic.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, recipe.learning_rate, betas=(0.9, 0.98), weight_decay=0.0, fused=True)

    def example(rng: random.Random) -> tuple[list[int], list[int]]:
        text = rng.choice(questions if rng.random() < QUESTIONS else rng.choice(pools))
        words = unspoiled(text) if rng.random() < CLEAN else spoiled(text, rng)
        encoding = critic.backbone.splitter.encode([word for word, _ in words], is_pretokenized=True)
        return encoding.ids, [int(i is not None and words[i][1]) for i in encoding.word_ids]

    def take_step(step: int) -> Losses:
        rng = random.Random(f"{recipe.seed} {team.rank()} {step}")
        examples, total = [example(rng) for _ in range(recipe.batch_size // team.size())], 0.0
        critic.zero_grad()
        for piece in length_batches([len(ids) for ids, _ in examples], STEP_TOKENS):
            logits, mask = critic.logits([examples[i][0] for i in piece])
            faults = pad([examples[i][1] for i in piece], 0)[0].float()
            loss = F.binary_cross_entropy_with_logits(logits[mask], faults[mask], reduction="sum") / len(examples)
            loss.backward()
            total += loss.item()
        team.average_gradients(weights)
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        return {"faults": total}

    steps = math.ceil(recipe.examples / recipe.batch_size)
    run_steps("Critic", steps, take_step, [optimizer], digest(recipe, [pool[::100] for pool in pools]), run)
    return critic, adapter_of(critic.backbone.model)
