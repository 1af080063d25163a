"""Has the decoder write candidates for sentences, and remembers what the models make of them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

from regvar.models.backbone import Vectors, length_batches
from regvar.models.checkpoint import Checkpoint
from regvar.models.decoding import beam_search
from regvar.models.fluency import reader
from regvar.models.guard import fault_odds
from regvar.models.lattice import Search
from regvar.models.protect import protect
from regvar.models.sources import for_paraphrase, for_turning

MAX_TOKENS = 72  # of one sentence
BATCH_TOKENS = 3000  # over all beams
NOVELTY = 0.9  # at full rewording

Candidate = tuple[str, float]  # a text and its log probability
Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


@dataclass(frozen=True)
class Brief:
    """What the decoder is asked for."""

    sentence: str
    dilation: float
    reword: float
    strict: bool  # a paraphrase gains no emphasis that it can do without; a turned sentence keeps no opinion word
    code: tuple[float, ...] | None = None  # in place of the sentence's own
    turning: bool = False


class Remembered(Generic[Key, Value]):
    """A function of a list, asked only about what it has not met."""

    def __init__(self, function: Callable[[list[Key]], Sequence[Value]]) -> None:
        self.function = function
        self.known: dict[Key, Value] = {}

    def __call__(self, keys: Sequence[Key]) -> list[Value]:
        if new := [key for key in dict.fromkeys(keys) if key not in self.known]:
            self.known.update(zip(new, self.function(new), strict=True))
        return [self.known[key] for key in keys]


class Drafter:
    """It does nothing twice, and so grows with use: make one for each job. It knows nothing of labels."""

    def __init__(self, writer: Checkpoint) -> None:
        assert writer.hydra
        self.writer, self.hydra, self.vectors = writer, writer.hydra, Vectors()
        self.known: dict[tuple[Brief, Search], list[Candidate]] = {}
        self.faults = Remembered(fault_odds)
        self.surprises: Remembered[str, float] = Remembered(lambda texts: reader()(texts))

    def __call__(self, briefs: Sequence[Brief], search: Search) -> list[list[Candidate]]:
        """Before the guard."""
        if new := [brief for brief in dict.fromkeys(briefs) if (brief, search) not in self.known]:
            self.known |= {(brief, search): [] for brief in new} | self._drafts(new, search)
        return [self.known[brief, search] for brief in briefs]

    def _drafts(self, briefs: list[Brief], search: Search) -> dict[tuple[Brief, Search], list[Candidate]]:
        hydra, orthrus = self.hydra, self.writer.orthrus
        source = cache(lambda text, strict, turning: (for_turning if turning else for_paraphrase)(hydra, text, strict))
        protected = {sentence: protect(sentence, self._writable) for sentence in {b.sentence for b in briefs}}
        sources = {brief: source(protected[brief.sentence].text, brief.strict, brief.turning) for brief in briefs}
        fitting = [brief for brief in briefs if len(sources[brief].tokens) <= MAX_TOKENS]
        drafts = {}
        for indices in length_batches([len(sources[b].tokens) for b in fitting], BATCH_TOKENS // search.width):
            batch = [fitting[i] for i in indices]
            own = orthrus.code(self.vectors(self.writer.backbone, [brief.sentence for brief in batch]))
            z = own.new_tensor([brief.code or code for brief, code in zip(batch, own.tolist(), strict=True)])
            lam, reword = z.new_tensor([(brief.dilation, brief.reword) for brief in batch]).T
            conditions = hydra.steering(own, z, orthrus.is_extreme(z), lam, reword)
            novelties = [NOVELTY * max(brief.reword, 0.3) for brief in batch]
            found = beam_search(hydra, [sources[b] for b in batch], conditions, novelties, search)
            for brief, options in zip(batch, found, strict=True):
                texts = [(protected[brief.sentence].restore(hydra.spell(o.tokens)), o.log_probability) for o in options]
                drafts[brief, search] = [(text, log_probability) for text, log_probability in texts if text]
        return drafts

    def _writable(self, word: str) -> bool:
        return self.hydra.spell(self.hydra.spelling(word)) == word
