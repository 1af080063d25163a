"""Has the decoder write candidates for sentences, and keeps those that the guard passes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from regvar.models.backbone import Vectors, length_batches
from regvar.models.checkpoint import Checkpoint
from regvar.models.decoding import Search, Source, beam_search
from regvar.models.guard import refusals
from regvar.models.parsing import INTENSIFIERS, NEGATIONS, Parsed, is_graded
from regvar.models.protect import PLACEHOLDER, protect
from regvar.models.rewording import offers
from regvar.models.rules import forbidden, topic_words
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
    sober: bool  # it gains no exclamation mark, and no emphasis at all if it has no opinion word
    code: tuple[float, ...] | None = None  # in place of the sentence's own


class Drafter:
    """It does nothing twice, and so grows with use: make one for each job. It knows nothing of labels."""

    def __init__(self, writer: Checkpoint) -> None:
        assert writer.hydra
        self.writer, self.hydra, self.vectors = writer, writer.hydra, Vectors()
        self.known: dict[tuple[Brief, Search], list[Candidate]] = {}

    def __call__(self, briefs: Sequence[Brief], search: Search) -> list[list[Candidate]]:
        if new := [brief for brief in dict.fromkeys(briefs) if (brief, search) not in self.known]:
            passing = self.guarded([brief.sentence for brief in new], self.drafts(new, search))
            self.known |= {(brief, search): found for brief, found in zip(new, passing, strict=True)}
        return [self.known[brief, search] for brief in briefs]

    def guarded(self, sentences: Sequence[str], drafts: Sequence[list[Candidate]]) -> list[list[Candidate]]:
        pairs = [(sentence, text) for sentence, found in zip(sentences, drafts, strict=True) for text, _ in found]
        reasons = iter(refusals(pairs))
        return [[draft for draft in found if not next(reasons)] for found in drafts]

    def drafts(
        self, briefs: list[Brief], search: Search, turning: bool = False, forced: bool = False
    ) -> list[list[Candidate]]:
        """Before the guard. When `turning`, only the topic is to be kept; if `forced`, no opinion word may be."""
        hydra, orthrus = self.hydra, self.writer.orthrus
        source = cache(lambda text, sober: self._topic(text, forced) if turning else self._source(text, sober))
        protected = {sentence: protect(sentence, self._writable) for sentence in {b.sentence for b in briefs}}
        sources = {brief: source(protected[brief.sentence].text, brief.sober) for brief in briefs}
        fitting = [brief for brief in briefs if len(sources[brief].tokens) <= MAX_TOKENS]
        drafts = {}
        for indices in length_batches([len(sources[b].tokens) for b in fitting], BATCH_TOKENS // search.width):
            batch = [fitting[i] for i in indices]
            own = orthrus.code(self.vectors(self.writer.backbone, [brief.sentence for brief in batch]))
            z = own.new_tensor([brief.code or code for brief, code in zip(batch, own.tolist(), strict=True)])
            lam, reword = z.new_tensor([(brief.dilation, brief.reword) for brief in batch]).T
            conditions = hydra.steering(own, z, orthrus.is_extreme(z), lam, reword)
            found = beam_search(hydra, [sources[b] for b in batch], conditions, NOVELTY * reword.clamp(min=0.3), search)
            for brief, options in zip(batch, found, strict=True):
                restore = protected[brief.sentence].restore
                drafts[brief] = [(text, o.log_probability) for o in options if (text := restore(hydra.spell(o.tokens)))]
        return [drafts.get(brief, []) for brief in briefs]

    def _source(self, text: str, sober: bool) -> Source:
        """Its claims are the content words that no word list can replace, and its placeholders."""
        parsed = Parsed.of(text)
        listed = [offer.rewording for offer in offers(text)]
        free = {word for rewording in listed for word in rewording.old.split()}
        fixed = {word for word in parsed.content if not is_graded(word) and word not in free}
        offered = {word for rewording in listed for new in rewording.new for word in new.split()}
        words = (forbidden(parsed) - offered) | ({"?"} if not parsed.asks else set())
        if sober:
            words |= {"!"} if parsed.count(INTENSIFIERS) or any(map(is_graded, parsed.content)) else EMPHASIS
        tokens, claims = self._tokens(text, fixed)
        return Source(tokens, claims, tuple(sorted(self._tokens_of(words) - set(tokens))))

    def _topic(self, text: str, forced: bool) -> Source:
        parsed = Parsed.of(text)
        topic = set(topic_words(parsed))
        opinions = (set(parsed.content) - topic) | NEGATIONS.intersection(parsed.words)
        return Source(*self._tokens(text, topic), tuple(sorted(self._tokens_of(opinions))) if forced else ())

    def _tokens(self, text: str, fixed: set[str]) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """All of them, and those of the `fixed` words and the placeholders."""
        claimed = [word for word in WORD.findall(text) if word.lower() in fixed]
        tokens, claims = self.hydra.tokenize([text, " ".join(claimed + [m[0] for m in PLACEHOLDER.finditer(text)])])
        return tuple(tokens), tuple((Counter(claims[:-1]) & Counter(tokens)).elements())

    def _tokens_of(self, words: Iterable[str]) -> set[int]:
        """Those of the words and marks that are a single token, with or without a capital."""
        forms = [form for w in words for form in ((f"▁{w}", f"▁{w.capitalize()}") if w.isalpha() else (w,))]
        return {token for form in forms if (token := self.hydra.tokenizer.backend_tokenizer.token_to_id(form))}

    def _writable(self, word: str) -> bool:
        return self.hydra.spell(self.hydra.tokenize([word])[0][:-1]) == word
