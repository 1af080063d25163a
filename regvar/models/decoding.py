"""Beam search for many sentences and many λ at once."""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor

from regvar.models.backbone import pad
from regvar.models.hydra import Hydra
from regvar.models.lattice import Draft, Lattice, Search, Source
from regvar.models.pretrained import device
from regvar.models.stepping import Steps

CHOICES = 8  # of a beam's next token
NOISE = 0.15  # on each token's log probability. It depends on the seed, never on the batch


@lru_cache(maxsize=4)
def _noise(tokens: int, seed: int) -> list[float]:
    return (NOISE * torch.randn(tokens, generator=torch.Generator().manual_seed(seed))).tolist()


@torch.inference_mode()
def beam_search(
    hydra: Hydra, sources: list[Source], conditions: Tensor, novelties: Sequence[float], search: Search
) -> list[list[Draft]]:
    """The drafts for each request: a source, a row of `conditions`, and a price on copying."""
    config, distinct = hydra.t5.config, {source: i for i, source in enumerate(dict.fromkeys(sources))}
    noise, ends = _noise(config.vocab_size, search.seed), (config.decoder_start_token_id, config.eos_token_id)
    lattices = [Lattice(s, search, novelty, noise, *ends) for s, novelty in zip(sources, novelties, strict=True)]
    owner = torch.tensor([distinct[source] for source in sources], device=device())
    source_ids, source_mask = pad([source.tokens for source in distinct], config.eos_token_id)
    memory, longest = hydra.read(source_ids, source_mask), max(lattice.steps_left for lattice in lattices)
    steps = Steps(hydra.decoder, memory, source_mask, owner, search.width, longest)

    allowed = pad([list(source.allowed) for source in distinct], config.eos_token_id)[0]
    ids, output_layer = hydra.output_layer(allowed)
    columns = ids.new_zeros(config.vocab_size).index_copy_(0, ids, torch.arange(len(ids), device=device()))[allowed]
    barred = torch.full((len(distinct), len(ids)), -torch.inf, device=device()).scatter_(1, columns, 0.0)
    foreign = barred.clone()  # another source's tokens must not change this one's probabilities
    foreign[:, : len(hydra.listed)] = 0

    while beams := [(i, k, node) for i, lattice in enumerate(lattices) for k, node in enumerate(lattice.beams)]:
        rows = [(i, k, node.token, node.edges[0].parent.row if node.edges else i) for i, k, node in beams]
        request, beam, written, parents = torch.tensor(rows, device=device()).T
        states = steps(hydra.inputs(written, conditions[request]), parents, request, beam)
        source = owner[request]
        log_p = output_layer(states).add_(foreign[source]).log_softmax(dim=1)
        best, places = log_p.add_(barred[source]).topk(CHOICES)
        choices = list(map(zip, ids[places].tolist(), best.tolist()))
        for row, (_, _, node) in enumerate(beams):
            node.row = row
        for lattice in lattices:
            if lattice.beams:
                lattice.advance([choices[node.row] for node in lattice.beams])
    return [lattice.drafts() for lattice in lattices]
