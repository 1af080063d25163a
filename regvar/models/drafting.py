"""Has the decoder write candidates for sentences, and keeps those that the guard passes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from regvar.data.lexicon import synonyms
from regvar.models.backbone import Vectors, length_batches
from regvar.models.checkpoint import Checkpoint
from regvar.models.decoding import Search, Source, beam_search
from regvar.models.guard import refusals
from regvar.models.parsing import INTENSIFIERS, Parsed, is_graded
from regvar.models.protect import PLACEHOLDER, Protected, protect
from regvar.models.rules import forbidden
from regvar.text import WORD

MAX_TOKENS = 72  # of one sentence
BATCH_TOKENS = 3000  # over all beams
MAX_DILATION = 60.0
NOVELTY = 0.7  # at full rewording
EMPHASIS = INTENSIFIERS | {"!", "so", "just"}

Request = tuple[str, float]  # a sentence and λ
Candidate = tuple[str, float]  # a text and its log probability


def rewording(lam: float) -> float:
    """Our addition to the paper: its range, λ from 1 to 1.5, asks for more and more rewording. Beyond, for strength."""
    return float(np.interp(lam, [1, 1.5, 3], [0, 1, 0.6]))


def farness(lam: float) -> float:
    """0 in the paper's range, where the wording matters most; 1 from λ = 3, where the norm does."""
    return float(np.interp(lam, [1.5, 3], [0, 1]))


@dataclass(frozen=True)
class Attempt:
    search: Search
    boldness: float  # the share of `rewording` that is asked for
    overshoot: float  # far out, the decoder is given λ to this power: it falls short of the norm that it is given
    sober: bool  # in the paper's range, a sentence with no opinion word gains no emphasis

    def asks(self, lam: float) -> tuple[float, float]:
        """The dilation and the rewording that the decoder is given."""
        return min(lam ** (1 + (self.overshoot - 1) * farness(lam)), MAX_DILATION), self.boldness * rewording(lam)


class Drafter:
    """It does nothing twice, and so grows with use: make one for each job. It knows nothing of labels."""

    def __init__(self, writer: Checkpoint) -> None:
        assert writer.hydra
        self.writer, self.hydra, self.vectors = writer, writer.hydra, Vectors()
        self.known: dict[tuple[Request, Attempt], list[Candidate]] = {}
        self.tokens = cache(lambda word, tokenize=self.hydra.tokenize: tokenize([word])[0][:-1])

    def __call__(self, requests: Sequence[Request], attempt: Attempt) -> dict[Request, list[Candidate]]:
        if new := [request for request in requests if (request, attempt) not in self.known]:
            passing = self.guarded(self._drafts(new, attempt))
            self.known |= {(request, attempt): passing.get(request, []) for request in new}
        return {request: self.known[request, attempt] for request in requests}

    def guarded(self, drafts: dict[Request, list[Candidate]]) -> dict[Request, list[Candidate]]:
        pairs = [(sentence, text) for (sentence, _), found in drafts.items() for text, _ in found]
        reasons = iter(refusals(pairs, self.vectors))
        return {request: [draft for draft in found if not next(reasons)] for request, found in drafts.items()}

    def _drafts(self, requests: list[Request], attempt: Attempt) -> dict[Request, list[Candidate]]:
        hydra, orthrus, search = self.hydra, self.writer.orthrus, attempt.search
        protected = {sentence: protect(sentence, self._writable) for sentence in {s for s, _ in requests}}
        source = cache(self._source)
        sources = {(s, lam): source(protected[s].text, attempt.sober and not farness(lam)) for s, lam in requests}
        requests = [request for request in requests if len(sources[request].tokens) <= MAX_TOKENS]
        drafts = {}
        for indices in length_batches([len(sources[r].tokens) for r in requests], BATCH_TOKENS // search.width):
            batch = [requests[i] for i in indices]
            z = orthrus.code(self.vectors(self.writer.backbone, [sentence for sentence, _ in batch]))
            lam, reword = z.new_tensor([attempt.asks(lam) for _, lam in batch]).T
            conditions = hydra.steering(z, orthrus.is_extreme(z), lam, reword)
            found = beam_search(hydra, [sources[r] for r in batch], conditions, NOVELTY * reword.clamp(min=0.3), search)
            for request, options in zip(batch, found, strict=True):
                texts = [(self._spelt(o.tokens, protected[request[0]]), o.log_probability) for o in options]
                drafts[request] = [(text, log_probability) for text, log_probability in texts if text]
        return drafts

    def _spelt(self, tokens: list[int], protected: Protected) -> str | None:
        return protected.restore(self.hydra.spell(tokens))

    def _source(self, text: str, sober: bool) -> Source:
        """Its claims are the content words that no word list can replace, and its placeholders."""
        parsed = Parsed.of(text)
        fixed = {word for word in parsed.content if not is_graded(word) and word not in synonyms()}
        claimed = [word for word in WORD.findall(text) if word.lower() in fixed]
        tokens, claims = self.hydra.tokenize([text, " ".join(claimed + [m[0] for m in PLACEHOLDER.finditer(text)])])
        words = forbidden(parsed) | ({"?"} if not parsed.asks else set())
        if sober and not (parsed.count(INTENSIFIERS) or any(map(is_graded, parsed.content))):
            words |= EMPHASIS
        # A word of one token, or a mark, which has a space's token before it.
        spellings = [(self.tokens(form), word) for word in words for form in (word, word.capitalize())]
        barred = {spelt[-1] for spelt, word in spellings if len(spelt) == 1 or not word.isalpha()} - set(tokens)
        return Source(tuple(tokens), tuple((Counter(claims[:-1]) & Counter(tokens)).elements()), tuple(sorted(barred)))

    def _writable(self, word: str) -> bool:
        return self.hydra.spell(self.tokens(word)) == word
