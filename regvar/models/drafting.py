"""Has the decoder write candidates for sentences, and keeps those that the guard passes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from regvar.data.lexicon import synonyms
from regvar.models.backbone import Vectors, length_batches
from regvar.models.checkpoint import Checkpoint
from regvar.models.decoding import Search, Source, beam_search
from regvar.models.guard import refusals
from regvar.models.parsing import INTENSIFIERS, Parsed, is_graded
from regvar.models.protect import PLACEHOLDER, protect
from regvar.models.rules import forbidden
from regvar.text import WORD

MAX_TOKENS = 72  # of one sentence
BATCH_TOKENS = 3000  # over all beams
NOVELTY = 0.7  # at full rewording
EMPHASIS = INTENSIFIERS | {"!", "so", "just"}

Candidate = tuple[str, float]  # a text and its log probability


@dataclass(frozen=True)
class Brief:
    """What the decoder is asked for."""

    sentence: str
    dilation: float
    reword: float
    sober: bool  # a sentence with no opinion word gains no emphasis


class Drafter:
    """It does nothing twice, and so grows with use: make one for each job. It knows nothing of labels."""

    def __init__(self, writer: Checkpoint) -> None:
        assert writer.hydra
        self.writer, self.hydra, self.vectors = writer, writer.hydra, Vectors()
        self.known: dict[tuple[Brief, Search], list[Candidate]] = {}

    def __call__(self, briefs: Sequence[Brief], search: Search) -> list[list[Candidate]]:
        if new := [brief for brief in dict.fromkeys(briefs) if (brief, search) not in self.known]:
            passing = self.guarded([brief.sentence for brief in new], self._drafts(new, search))
            self.known |= {(brief, search): found for brief, found in zip(new, passing, strict=True)}
        return [self.known[brief, search] for brief in briefs]

    def guarded(self, sentences: Sequence[str], drafts: Sequence[list[Candidate]]) -> list[list[Candidate]]:
        pairs = [(sentence, text) for sentence, found in zip(sentences, drafts, strict=True) for text, _ in found]
        reasons = iter(refusals(pairs, self.vectors))
        return [[draft for draft in found if not next(reasons)] for found in drafts]

    def _drafts(self, briefs: list[Brief], search: Search) -> list[list[Candidate]]:
        hydra, orthrus, source = self.hydra, self.writer.orthrus, cache(self._source)
        protected = {sentence: protect(sentence, self._writable) for sentence in {b.sentence for b in briefs}}
        sources = {brief: source(protected[brief.sentence].text, brief.sober) for brief in briefs}
        fitting = [brief for brief in briefs if len(sources[brief].tokens) <= MAX_TOKENS]
        drafts = {}
        for indices in length_batches([len(sources[b].tokens) for b in fitting], BATCH_TOKENS // search.width):
            batch = [fitting[i] for i in indices]
            z = orthrus.code(self.vectors(self.writer.backbone, [brief.sentence for brief in batch]))
            lam, reword = z.new_tensor([(brief.dilation, brief.reword) for brief in batch]).T
            conditions = hydra.steering(z, orthrus.is_extreme(z), lam, reword)
            found = beam_search(hydra, [sources[b] for b in batch], conditions, NOVELTY * reword.clamp(min=0.3), search)
            for brief, options in zip(batch, found, strict=True):
                restore = protected[brief.sentence].restore
                drafts[brief] = [(text, o.log_probability) for o in options if (text := restore(hydra.spell(o.tokens)))]
        return [drafts.get(brief, []) for brief in briefs]

    def _source(self, text: str, sober: bool) -> Source:
        """Its claims are the content words that no word list can replace, and its placeholders."""
        parsed = Parsed.of(text)
        fixed = {word for word in parsed.content if not is_graded(word) and word not in synonyms()}
        claimed = [word for word in WORD.findall(text) if word.lower() in fixed]
        tokens, claims = self.hydra.tokenize([text, " ".join(claimed + [m[0] for m in PLACEHOLDER.finditer(text)])])
        words = forbidden(parsed) | ({"?"} if not parsed.asks else set())
        if sober and not (parsed.count(INTENSIFIERS) or any(map(is_graded, parsed.content))):
            words |= EMPHASIS
        barred = _tokens_of(words, self.hydra.tokenizer.backend_tokenizer) - set(tokens)
        return Source(tuple(tokens), tuple((Counter(claims[:-1]) & Counter(tokens)).elements()), tuple(sorted(barred)))

    def _writable(self, word: str) -> bool:
        return self.hydra.spell(self.hydra.tokenize([word])[0][:-1]) == word


def _tokens_of(words: frozenset[str], tokenizer: Any) -> set[int]:
    """Those of the words and marks that are a single token, with or without a capital."""
    forms = [form for w in words for form in ((f"▁{w}", f"▁{w.capitalize()}") if w.isalpha() else (w,))]
    return {token for form in forms if (token := tokenizer.token_to_id(form)) is not None}
