"""Beam search for many sentences and many λ at once. A request leaves the batch as soon as it is finished."""

from dataclasses import dataclass

import torch
from torch import Tensor
from transformers import DynamicCache, EncoderDecoderCache

from regvar.models.backbone import pad
from regvar.models.hydra import Hydra
from regvar.models.pretrained import device, mixed_precision

COVERAGE_BONUS = 1.0  # for writing a token that the guard will look for. Unaided, a beam search likes to stop early


@dataclass(frozen=True)
class Source:
    tokens: tuple[int, ...]
    claims: tuple[int, ...]  # those of its tokens that a paraphrase should have too


@dataclass(frozen=True)
class Search:
    width: int
    noise: float  # on the log probabilities. It depends on the seed, step and token, never on the batch
    seed: int


@dataclass(frozen=True)
class Draft:
    tokens: list[int]
    log_probability: float


@torch.no_grad()
def beam_search(
    hydra: Hydra, sources: list[Source], conditions: Tensor, novelty: Tensor, search: Search
) -> list[list[Draft]]:
    """For each request, a source and a row of `conditions`: at least `search.width` drafts, unless it runs too long.

    `novelty` is what a request pays for each pair of tokens that its source has too. It keeps copies out.
    """
    config, width = hydra.t5.config, search.width
    distinct = list(dict.fromkeys(sources))
    owner = torch.tensor([distinct.index(source) for source in sources], device=device())
    source_ids, source_mask = pad([source.tokens for source in distinct], config.eos_token_id)
    with mixed_precision():
        memory = hydra.read(source_ids, source_mask)
    ids, output_layer = hydra.vocabulary(source_ids)
    end = int(torch.searchsorted(ids, config.eos_token_id))
    allowed = torch.isin(ids, hydra.steering.shortlist) | (ids[:, None] == source_ids[:, None]).any(dim=2)
    places = torch.searchsorted(ids, source_ids)
    preceding = torch.nn.functional.pad(source_ids[:, :-1], (1, 0), value=config.decoder_start_token_id)
    limits = [int(1.5 * len(source.tokens)) + 6 for source in sources]
    generator = torch.Generator().manual_seed(search.seed)

    drafts: list[list[Draft]] = [[] for _ in sources]
    finished: list[list[float]] = [[] for _ in sources]  # the drafts' scores, noise included
    live = torch.arange(len(sources), device=device())
    written = torch.full((len(sources), 1), config.decoder_start_token_id, device=device())  # (live × beams, step)
    totals = torch.zeros(len(sources), 1, device=device())  # (live, beams) log probabilities
    scores = totals.clone()
    owed = torch.stack([(ids[:, None] == ids.new_tensor(s.claims)).sum(dim=1) for s in sources])  # (live × beams, ids)
    cache = EncoderDecoderCache(DynamicCache(), DynamicCache())

    for step in range(max(limits)):
        beams = scores.shape[1]
        rows = live.repeat_interleave(beams)
        with mixed_precision():
            states = hydra.states(
                written[:, -1:], conditions[rows], memory[owner[rows]], source_mask[owner[rows]], cache
            )
        logits = (states[:, 0].float() @ output_layer).masked_fill(~allowed[owner[rows]], -torch.inf)
        step_totals = logits.log_softmax(dim=1).view(len(live), beams, -1)
        noise = search.noise * torch.randn(config.vocab_size, generator=generator).to(device())[ids]
        step_scores = scores[..., None] + step_totals + noise + COVERAGE_BONUS * (owed > 0).view_as(step_totals)
        after_last = source_mask[owner[rows]] & (preceding[owner[rows]] == written[:, -1:])
        copying = torch.zeros_like(logits).scatter_reduce_(1, places[owner[rows]], after_last.float(), "amax")
        step_scores -= (novelty[rows, None] * copying).view_as(step_scores)
        step_totals += totals[..., None]

        ending = step_scores[..., end].clone()
        step_scores[..., end] = -torch.inf
        scores, best = step_scores.flatten(1).topk(width)
        for i, beam in (ending > scores[:, -1:]).nonzero().tolist():
            request = int(live[i])
            drafts[request].append(Draft(written[i * beams + beam, 1:].tolist(), float(step_totals[i, beam, end])))
            finished[request].append(float(ending[i, beam]))

        leaders = scores[:, 0].tolist()
        going = [
            i
            for i, request in enumerate(live.tolist())
            if step + 1 < limits[request] and sum(score > leaders[i] for score in finished[request]) < width
        ]
        if not going:
            break
        totals = step_totals.flatten(1).gather(1, best)[going]
        parents = (best // len(ids) + beams * torch.arange(len(live), device=device())[:, None])[going].flatten()
        chosen = (best[going] % len(ids)).view(-1, 1)
        written = torch.cat([written[parents], ids[chosen]], dim=1)
        owed = owed[parents].scatter_add_(1, chosen, -torch.ones_like(chosen))
        cache.self_attention_cache.batch_select_indices(parents)
        if len(parents) != len(rows) or len(going) != len(live):  # a request's beams share their source
            cache.cross_attention_cache.batch_select_indices(parents)
        live, scores = live[going], scores[going]
    return drafts
