"""From single sentences to their paraphrases: draft, check the promising, rank, and try harder where too few pass."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from regvar.models.checkpoint import Checkpoint
from regvar.models.clauses import halves
from regvar.models.drafting import Brief, Drafter
from regvar.models.guard import MAX_ODDS
from regvar.models.lattice import Search
from regvar.models.orthrus import sup_norm
from regvar.models.pool import Pool, farness, rewording

MAX_DILATION = 250.0
OVERSHOOT = 3.0
CHOICE = 16  # candidates to choose a single output from
# Against a candidate's log probability: the odds of a fault, its log perplexity, and the gap to the log norm of λ·z.
FAULT, FLUENCY, NORM_NEAR, NORM_FAR = 8.0, 30.0, 1.5, 20.0

Request = tuple[str, float]  # a sentence and λ


@dataclass(frozen=True)
class Effort:
    """A `Search`, for any number of candidates wanted."""

    width: int
    reach: float
    unlikely: float
    drafts: int  # for each one wanted
    checks: int  # by the models, at most, for each one wanted

    def search(self, wanted: int, seed: int) -> Search:
        return Search(self.width + wanted // 4, self.reach, self.drafts * wanted, seed, self.unlikely)


FIRST, FIRST_FOR_CHOICE = Effort(3, 5.0, -4, drafts=8, checks=3), Effort(3, 7.5, -5, drafts=16, checks=3)
RETRY, HURRIED_RETRY = Effort(7, 10.0, -8, drafts=24, checks=5), Effort(5, 7.5, -6, drafts=8, checks=3)


def _dilation(lam: float, boldness: float = 1.0) -> float:
    """Far out, the decoder falls short of the norm that it is given, so it is given more."""
    return min(lam ** (1 + (OVERSHOOT - 1) * farness(lam)), MAX_DILATION) ** boldness if farness(lam) else lam


def unguarded(
    drafter: Drafter, texts: Sequence[str], lams: Sequence[float], donors: Sequence[str] | None = None
) -> list[str | None]:
    """For the ablations: the best draft of the first search, with each of `donors`' codes if they are given."""
    codes = drafter.writer.orthrus.code(drafter.vectors(drafter.writer.backbone, donors or texts)).tolist()
    briefs = [
        Brief(text, _dilation(lam), rewording(lam), True, tuple(code))
        for text, lam, code in zip(texts, lams, codes, strict=True)
    ]
    return [drafts[0][0] if drafts else None for drafts in drafter(briefs, FIRST_FOR_CHOICE.search(CHOICE, 0))]


@dataclass(frozen=True)
class Rewriter:
    drafter: Drafter
    keeper: Checkpoint  # whose label must survive
    sober: bool  # the labels are no sentiments, so in the paper's range emphasis is not even a last resort

    @torch.no_grad()
    def rewrite(self, requests: Sequence[Request], n: int, seed: int, hurried: bool) -> dict[Request, list[str]]:
        """At most `n` paraphrases for each request, best first. If `hurried`, it tries less hard where few pass."""
        pools = [Pool(*request) for request in dict.fromkeys(requests)]
        wanted = CHOICE if n == 1 and not hurried else n

        def lacking(fewest: int) -> list[Pool]:
            return [pool for pool in pools if len(pool.kept) < fewest]

        self._attempt(pools, FIRST_FOR_CHOICE if wanted > n else FIRST, wanted, seed, 1.0)
        if hurried:
            self._borrow(lacking(1), wanted)
            self._attempt(lacking(1), HURRIED_RETRY, wanted, seed, 0.6, self.sober)
        else:
            self._attempt(lacking(max(n, wanted // 4)), RETRY, wanted, seed, 0.6)
            self._attempt(lacking(1), RETRY, wanted, seed, 0.3, self.sober)
        self._by_halves(lacking(1), seed, hurried, wanted)
        return self._best(pools, n)

    def _attempt(
        self, pools: list[Pool], effort: Effort, wanted: int, seed: int, boldness: float, sober: bool = True
    ) -> None:
        """`boldness` is the share of each λ's rewording, and far out of its log dilation, that is asked for."""
        briefs = [
            Brief(p.sentence, _dilation(p.lam, boldness), boldness * rewording(p.lam), sober and not farness(p.lam))
            for p in pools
        ]
        for pool, drafts in zip(pools, self.drafter(briefs, effort.search(wanted, seed)), strict=True):
            pool.add(drafts)
        self._check(pools, wanted, effort.checks)

    def _check(self, pools: list[Pool], wanted: int, checks: int = FIRST.checks) -> None:
        """A few at a time, until `wanted` of each pool have passed the guard with their source's label."""
        left = [checks * wanted] * len(pools)
        while any(draws := [p.draw(min(wanted - len(p.kept), most)) for p, most in zip(pools, left, strict=True)]):
            left = [most - len(drawn) for most, drawn in zip(left, draws, strict=True)]
            tried = [(pool, *item) for pool, drawn in zip(pools, draws, strict=True) for item in drawn.items()]
            faults = zip(tried, self.drafter.faults([(pool.sentence, text) for pool, text, _ in tried]), strict=True)
            passing = [(pool, text, score - FAULT * odds) for (pool, text, score), odds in faults if odds <= MAX_ODDS]
            texts = [each for pool, text, _ in passing for each in (pool.sentence, text)]
            labels = self.keeper.orthrus.logits(self._codes(self.keeper, texts)).argmax(dim=1).view(-1, 2).tolist()
            for (pool, text, score), (before, after) in zip(passing, labels, strict=True):
                if before == after:
                    pool.kept[text] = score

    def _best(self, pools: list[Pool], n: int) -> dict[Request, list[str]]:
        """By the norm of λ·z; and in the paper's range, where some must go, by fluency."""
        texts = [text for pool in pools for text in (pool.sentence, *pool.kept)]
        log_norm = dict(zip(texts, sup_norm(self._codes(self.drafter.writer, texts)).log().tolist(), strict=True))
        crowded = [pool for pool in pools if len(pool.kept) > n and not farness(pool.lam)]
        surprises = iter(self.drafter.surprises([text for pool in crowded for text in pool.kept]))
        for pool in crowded:
            pool.kept = {text: score - FLUENCY * next(surprises) for text, score in pool.kept.items()}
        best = {}
        for pool in pools:
            aim, weight = log_norm[pool.sentence] + math.log(pool.lam), NORM_NEAR + NORM_FAR * farness(pool.lam)
            scored = [(score - weight * abs(log_norm[text] - aim), text) for text, score in pool.kept.items()]
            best[pool.sentence, pool.lam] = [text for _, text in sorted(scored, reverse=True)[:n]]
        return best

    def _borrow(self, pools: list[Pool], wanted: int) -> None:
        """The sentence's drafts for any λ on the same side of 1.5."""
        for pool in pools:
            for (brief, _), drafts in self.drafter.known.items():
                if brief.sentence == pool.sentence and (brief.dilation > 1.5) == (pool.lam > 1.5):
                    pool.add(drafts)
        self._check(pools, wanted)

    def _codes(self, checkpoint: Checkpoint, texts: list[str]) -> Tensor:
        return checkpoint.orthrus.code(self.drafter.vectors(checkpoint.backbone, texts))

    def _by_halves(self, pools: list[Pool], seed: int, hurried: bool, wanted: int) -> None:
        if not (cuts := [(pool, cut) for pool in pools if (cut := halves(pool.sentence))]):
            return
        found = self.rewrite(
            [(half, pool.lam) for pool, cut in cuts for half in (cut.left, cut.right)], 2, seed, hurried
        )
        for pool, cut in cuts:
            lefts, rights = ([half, *found[half, pool.lam]] for half in (cut.left, cut.right))
            pool.add([(cut.joined(left, right), 0.0) for left in lefts for right in rights])
        self._check([pool for pool, _ in cuts], wanted)
