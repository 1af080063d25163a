"""Beam search for many sentences and many λ at once. A beam is dropped as soon as it is out of reach."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regvar.models.backbone import pad
from regvar.models.hydra import Hydra
from regvar.models.pretrained import device, mixed_precision
from regvar.models.stepping import Steps

COVERAGE_BONUS = 1.0  # for writing a token that the guard will look for. Unaided, a beam search likes to stop early


@dataclass(frozen=True)
class Source:
    tokens: tuple[int, ...]
    claims: tuple[int, ...]  # those of its tokens that a paraphrase should have too
    barred: tuple[int, ...]  # tokens that the guard would refuse a paraphrase for


@dataclass(frozen=True)
class Search:
    width: int
    reach: float  # how far a beam's score may fall behind the best one's
    noise: float  # on the log probabilities. It depends on the seed, step and token, never on the batch
    seed: int


@dataclass(frozen=True)
class Draft:
    tokens: list[int]
    log_probability: float


@torch.inference_mode()
def beam_search(
    hydra: Hydra, sources: list[Source], conditions: Tensor, novelty: Tensor, search: Search
) -> list[list[Draft]]:
    """For each request, a source and a row of `conditions`: the drafts that ended within reach.

    `novelty` is what a request pays for each pair of tokens that its source has too. It keeps copies out.
    """
    config, width, count = hydra.t5.config, search.width, len(sources)
    distinct = {source: i for i, source in enumerate(dict.fromkeys(sources))}
    owner = torch.tensor([distinct[source] for source in sources], device=device())
    source_ids, source_mask = pad([source.tokens for source in distinct], config.eos_token_id)
    limits = (1.5 * source_mask.sum(dim=1)[owner]).long() + 6
    with mixed_precision():
        steps = Steps(hydra.decoder, hydra.read(source_ids, source_mask), source_mask, owner, width, int(limits.max()))
    ids, output_layer = hydra.output_layer(source_ids)
    columns = torch.arange(len(ids), device=device())
    column = ids.new_zeros(config.vocab_size).index_copy_(0, ids, columns)  # of each token
    end, places = int(column[config.eos_token_id]), column[source_ids]
    allowed = (columns < len(hydra.listed)).repeat(len(distinct), 1).scatter_(1, places, True)
    barred = torch.stack([torch.isin(ids, ids.new_tensor(source.barred)) for source in distinct])
    closed, penalty = (torch.where(shut, -torch.inf, 0.0) for shut in (~allowed, barred))
    preceding = torch.nn.functional.pad(source_ids[:, :-1], (1, 0), value=config.decoder_start_token_id)
    preceding = preceding.masked_fill(~source_mask, -1)
    generator = torch.Generator().manual_seed(search.seed)

    drafts: list[list[Draft]] = [[] for _ in sources]
    finished = torch.full((count, width), -torch.inf, device=device())  # the best drafts' scores, in order
    # One row for each live beam.
    request = parents = torch.arange(count, device=device())
    beam = torch.zeros_like(request)
    written = torch.full((count, 1), config.decoder_start_token_id, device=device())
    totals = scores = torch.zeros(count, device=device())  # log probabilities; the same with bonuses and noise
    claims = pad([(-1, *source.claims) for source in distinct], -1)[0][owner]  # -1 once written

    while len(request):
        source = owner[request]
        with mixed_precision():
            states = steps(hydra.inputs(written[:, -1], conditions[request]), parents, request, beam)
        log_p = output_layer(states.float()).add_(closed[source]).log_softmax(dim=1)  # (rows, ids)
        noise = search.noise * torch.randn(config.vocab_size, generator=generator).to(device())[ids]
        options = penalty[source].add_(log_p).add_(noise).add_(scores[:, None])
        _add_once(options, column[claims], COVERAGE_BONUS * (claims >= 0))
        _add_once(options, places[source], -novelty[request, None] * (preceding[source] == written[:, -1:]))

        ending = options[:, end].clone()
        options[:, end] = -torch.inf
        row_best, row_choice = options.topk(width)
        table = options.new_full((count, width, width), -torch.inf).index_put_((request, beam), row_best)
        best, choice = table.flatten(1).topk(width)  # (requests, width)
        floor = torch.maximum(best[:, 0], finished[:, 0]) - search.reach
        ended = ending > torch.maximum(best[:, -1], floor)[request]
        for i, tokens, total in zip(
            *(values[ended].tolist() for values in (request, written[:, 1:], totals + log_p[:, end])), strict=True
        ):
            drafts[i].append(Draft(tokens, total))
        endings = torch.full_like(finished, -torch.inf).index_put_((request[ended], beam[ended]), ending[ended])
        finished = torch.cat([finished, endings], dim=1).topk(width).values

        floor = torch.maximum(finished[:, -1], torch.maximum(floor, finished[:, 0] - search.reach))
        rows = torch.zeros_like(choice).index_put_((request, beam), torch.arange(len(request), device=device()))
        request, beam = ((best > floor[:, None]) & (steps.step < limits[:, None])).nonzero().T
        parents = rows[request, choice[request, beam] // width]
        chosen = row_choice[parents, choice[request, beam] % width]
        scores, totals = best[request, beam], totals[parents] + log_p[parents, chosen]
        written = torch.cat([written[parents], ids[chosen, None]], dim=1)
        met = claims[parents] == ids[chosen, None]
        claims = claims[parents].masked_fill_(met & (met.cumsum(dim=1) == 1), -1)
    return drafts


def _add_once(options: Tensor, places: Tensor, amounts: Tensor) -> None:
    """Add each row's nonzero `amounts`, which are all alike, at its `places`. A place named twice gains only one."""
    row, column = amounts.nonzero().T
    options[row, places[row, column]] += amounts[row, column]
