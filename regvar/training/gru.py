"""Trains a recurrent baseline to reconstruct sentences: Algorithm 2 to the letter, on a small budget."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import groupby

import torch
from torch import nn
from torch.nn import functional as F

from regvar.errors import RegvarError
from regvar.models.checkpoint import Checkpoint
from regvar.models.gru import KINDS, MAX_TOKENS, START, PaperHydra, Reconstructor, common_words, tokens
from regvar.models.pretrained import device
from regvar.training.loop import Losses, Run, digest, run_steps, seeded

CODES_CHUNK = 2000


@dataclass(frozen=True)
class GruRecipe:
    kind: str
    steps: int = 6500  # about 30 minutes on two cores
    sentences: int = 80_000  # drawn from the corpus
    batch_size: int = 64
    learning_rate: float = 2e-3
    seed: int = 0


def train_gru(corpus: Sequence[str], checkpoint: Checkpoint, recipe: GruRecipe, run: Run) -> Reconstructor:
    rng = random.Random(recipe.seed)
    drawn = rng.sample(corpus, min(recipe.sentences, len(corpus)))
    texts = [text for text in drawn if 0 < len(tokens(text)) < MAX_TOKENS]
    if not texts:
        raise RegvarError(f"The corpus has no sentence of fewer than {MAX_TOKENS} words.")
    with seeded(recipe.seed):
        model = KINDS[recipe.kind](common_words(texts)).to(device())
    z = torch.ones(len(texts), checkpoint.orthrus.config.dim, device=device())
    for start in range(0, len(texts), CODES_CHUNK) if isinstance(model, PaperHydra) else ():
        z[start : start + CODES_CHUNK] = checkpoint.orthrus.code(
            checkpoint.backbone(texts[start : start + CODES_CHUNK])
        )
        if run.progress:
            run.progress("Codes", min(start + CODES_CHUNK, len(texts)), len(texts), {})
    extreme = checkpoint.orthrus.is_extreme(z).tolist()
    batches = _batches(extreme, [len(tokens(text)) for text in texts], recipe, rng)
    optimizer = torch.optim.Adam(model.parameters(), recipe.learning_rate, betas=(0.9, 0.98), fused=True)

    def take_step(step: int) -> Losses:
        rows = batches[step]
        ids, mask = model.ids([texts[i] for i in rows])
        state, context = model.read(ids, mask, z[rows], extreme[rows[0]])
        features, _ = model.decode(F.pad(ids[:, :-1], (1, 0), value=START), state, context)
        loss = F.cross_entropy(model.output(features[mask]), ids[mask])
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        return {"nll": loss.item()}

    run_steps(recipe.kind, recipe.steps, take_step, [optimizer], digest(asdict(recipe), texts), run)
    return model.requires_grad_(False)


def _batches(extreme: list[bool], lengths: list[int], recipe: GruRecipe, rng: random.Random) -> list[list[int]]:
    """One for each step, of sentences from one region and of like length."""
    batches: list[list[int]] = []
    while len(batches) < recipe.steps:
        order = sorted(range(len(lengths)), key=lambda i: (extreme[i], lengths[i] + 2 * rng.random()))
        regions = [list(rows) for _, rows in groupby(order, extreme.__getitem__)]
        epoch = [rows[i : i + recipe.batch_size] for rows in regions for i in range(0, len(rows), recipe.batch_size)]
        batches += rng.sample(epoch, len(epoch))
    return batches
