"""One request's beams, as a lattice: a beam that comes back to another's words joins it, and costs nothing more.

So k places with two wordings each give 2^k drafts for little more than the price of one.
"""

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

CLAIM_BONUS = 1.0  # for writing what the guard will look for. Unaided, a beam search likes to stop early
LEAD = 1.0  # a beam this far ahead of one that has gone on does not join it, since that one may have been dropped


@dataclass(frozen=True)
class Source:
    tokens: tuple[int, ...]
    claims: tuple[frozenset[int], ...]  # a draft should have one token of each
    allowed: frozenset[int]  # all that a draft may have


@dataclass(frozen=True)
class Search:
    width: int  # beams at a time
    reach: float  # how far a beam's score may fall behind the best one's
    drafts: int
    seed: int
    unlikely: float = -math.inf  # the log probability below which a token needs a reason


class Draft(NamedTuple):
    score: float  # the log probability with the search's bonuses
    log_probability: float
    tokens: tuple[int, ...]


class Edge(NamedTuple):
    total: float  # the score at its end
    gain: float
    log_probability: float
    token: int
    parent: "Node"


@dataclass(eq=False)
class Node:
    token: int
    unmet: int  # a bit for each claim
    score: float
    edges: list[Edge] = field(default_factory=list)  # into it. The decoder has read the first
    row: int = -1  # in the decoder's step


class Lattice:
    def __init__(
        self, source: Source, search: Search, novelty: float, noise: Sequence[float], start: int, end: int
    ) -> None:
        """`novelty` is the price of each pair of tokens that the source has too. `noise` is added for each token."""
        self.search, self.novelty, self.noise = search, novelty, noise
        self.copied, self.steps_left = set(pairwise((start, *source.tokens))), int(1.5 * len(source.tokens)) + 6
        self.meets: dict[int, int] = {}
        for i, claim in enumerate(source.claims):
            for token in claim:
                self.meets[token] = self.meets.get(token, 0) | 1 << i
        self.beams, self.end = [Node(start, (1 << len(source.claims)) - 1, 0.0)], Node(end, 0, -math.inf)
        self.nodes: dict[tuple[int | None, int, int], Node] = {}

    def advance(self, choices: Iterable[Iterable[tuple[int, float]]]) -> None:
        """Given each beam's likeliest next tokens, with their log probabilities."""
        edges = [self._edge(beam, *choice) for beam, own in zip(self.beams, choices, strict=True) for choice in own]
        edges = sorted(filter(self._credible, edges), key=lambda edge: -edge.total)
        floor, self.beams = max([self.end.score, *(edge.total for edge in edges[:1])]) - self.search.reach, []
        self.steps_left -= 1
        for edge in edges:
            if edge.total <= floor:
                break
            met = self.meets.get(edge.token, 0) & edge.parent.unmet
            unmet = edge.parent.unmet - (met & -met)
            key = (None if met else edge.parent.token, edge.token, unmet)  # a claim alone tells where a beam is
            if edge.token == self.end.token:
                self.end.edges.append(edge)
                self.end.score = max(self.end.score, edge.total)
            elif (node := self.nodes.get(key)) and edge.total < node.score + LEAD:
                node.edges.append(edge)
            elif self.steps_left and len(self.beams) < self.search.width:
                self.nodes[key] = Node(edge.token, unmet, edge.total, [edge])
                self.beams.append(self.nodes[key])

    def _credible(self, edge: Edge) -> bool:
        """Only the decoder vouches for a token that neither copies nor makes a claim, so it must find it likely."""
        copies, claims = (
            (edge.parent.token, edge.token) in self.copied,
            self.meets.get(edge.token, 0) & edge.parent.unmet,
        )
        return edge.log_probability > self.search.unlikely or copies or bool(claims)

    def _edge(self, beam: Node, token: int, log_probability: float) -> Edge:
        gain = log_probability + self.noise[token] - self.novelty * ((beam.token, token) in self.copied)
        gain += CLAIM_BONUS * bool(self.meets.get(token, 0) & beam.unmet)
        return Edge(beam.score + gain, gain, log_probability, token, beam)

    def drafts(self) -> list[Draft]:
        """The best paths to the end, best first."""
        known: dict[Node, list[Draft]] = {}

        def paths(node: Node) -> list[Draft]:
            if node not in known:
                known[node] = []  # which cuts a loop
                found = (
                    Draft(score + edge.gain, total + edge.log_probability, (*tokens, edge.token))
                    for edge in node.edges
                    for score, total, tokens in paths(edge.parent)
                )
                known[node] = heapq.nlargest(self.search.drafts, found) if node.edges else [Draft(0.0, 0.0, ())]
            return known[node]

        return [draft._replace(tokens=draft.tokens[:-1]) for draft in paths(self.end)] if self.end.edges else []
