"""Table 1 and the ablations of Hydra: every method rewrites the same Yelp sentences, with and without the guard."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import pandas as pd

import regvar
from regvar import models
from regvar.errors import RegvarError
from regvar.evaluation import judges
from regvar.evaluation.paraphrases import Judge, measures
from regvar.evaluation.shares import share
from regvar.evidence.claims import read_results
from regvar.evidence.fasttext_gain import SETTINGS, distinct, f1_gain, require_fasttext
from regvar.evidence.inputs import Inputs
from regvar.files import bundled, sha256
from regvar.methods import BASELINES, Outputs, load_baseline, run_own
from regvar.methods.checked import objections
from regvar.models.checkpoint import shipped_digest
from regvar.models.rewriter import unguarded
from regvar.pipeline import Model
from regvar.training.loop import digest

LAMBDAS = (1.1, 1.2, 1.3, 1.4, 1.5)
CHUNK = 125  # sentences that are kept on disk at a time
LARGE = ("back-translation", "masked-lm")  # their models are downloads of their own


@dataclass(frozen=True)
class Design:
    judged: int = 100  # held-out sentences
    train: int = 400  # of the 750 training rows: every method must rewrite them
    few: int = 100  # for a second run on fewer
    seeds: int = 10
    tokens: int = 1000  # for distinct-n: about as many as in the paper's 92 sentences
    settings: Sequence[str] = tuple(SETTINGS)


def generation(inputs: Inputs) -> dict[str, Any]:
    require_fasttext()
    design = Design(judged=8, train=24, few=8, seeds=2, tokens=30, settings=["converged"]) if inputs.quick else Design()
    rows = inputs.rows("yelp").head(32) if inputs.quick else inputs.rows("yelp")
    bench = _Bench(inputs, design, regvar.load(), rows)
    stated = {
        "files": inputs.hashes("yelp"),
        "design": vars(design) | {"train": len(bench.train), "test": len(bench.test), "lambdas": LAMBDAS},
    }
    baselines = _kept(inputs.earlier, stated) if inputs.earlier else _baselines(bench, inputs.quick)

    model = bench.model
    free = bench.written(["hydra-unguarded", bench.ours], lambda texts, lams: unguarded(model.drafter(), texts, lams))
    best = bench.written(["hydra", bench.ours], lambda texts, lams: run_own("hydra", model, texts, lams, 0))
    baselines["methods"]["hydra"] = {
        "details": "the shipped checkpoint",
        "unguarded": bench.scored(free),
        "guarded": bench.scored(best),
    }
    return {
        **stated,
        "checkpoint": shipped_digest("orthrus", "hydra", "critic"),
        "test_extremes": sum(bench.extreme),
        "seeds": list(range(design.seeds)),
        "judges": None if inputs.quick else {"label": judges.SENTIMENT, "meaning": judges.ENTAILMENT},
        "unaugmented": bench.scored([None] * len(bench.texts))["fasttext"],
        **baselines,
        "other_codes": bench.other_codes(free),
    }


def _baselines(bench: "_Bench", quick: bool) -> dict[str, Any]:
    methods, skipped = {"raw": {"details": "", "unguarded": bench.scored([*bench.texts])}}, {}
    for name in BASELINES:
        try:
            if quick and name in LARGE:
                raise RegvarError("It is left out of a quick run.")
            baseline = load_baseline(name)
        except RegvarError as error:
            skipped[name] = str(error)
            continue
        outputs = bench.written([name, baseline.details], lambda *part, b=baseline: b.rewrite(*part, 0))
        load_baseline.cache_clear()
        variants = {"unguarded": bench.scored(outputs), "guarded": bench.scored(bench.guarded(outputs))}
        methods[name] = {"details": baseline.details, **variants}
    return {"methods": methods, "skipped": skipped}


def _kept(folder: Path, stated: dict[str, Any]) -> dict[str, Any]:
    """The baselines' part of an earlier result, with the record of the run that made it."""
    earlier = read_results(folder).get("generation", {})
    if json.dumps([earlier.get(key) for key in stated]) != json.dumps([*stated.values()]):
        raise RegvarError(f"{folder} has no baselines for these rows and settings. Run it without --keep-baselines.")
    made = earlier.get("baselines_made", earlier["made"])
    return {"methods": earlier["methods"], "skipped": earlier["skipped"], "baselines_made": made}


class _Bench:
    """Methods rewrite the training rows, for fastText, and then the first held-out ones, for the judges."""

    def __init__(self, inputs: Inputs, design: Design, model: Model, rows: pd.DataFrame) -> None:
        self.steps, self.design, self.model = inputs.steps, design, model
        self.train, self.test = (
            [*zip(p.text, p.label, strict=True)] for p in (rows[~rows.held_out], rows[rows.held_out])
        )
        self.train = Random(0).sample(self.train, min(design.train, len(self.train)))
        self.shown, self.extreme = (
            self.test[: design.judged],
            [a.extreme for a in model.analyze(t for t, _ in self.test)],
        )
        self.texts = [text for text, _ in self.train + self.shown]
        self.lams = Random(0).choices(LAMBDAS, k=len(self.texts))
        rules = [
            *Path(models.__file__).parent.glob("*.py"),
            *map(bundled, ("assets/synonyms.txt", "assets/ladders.csv")),
        ]
        self.ours = digest(shipped_digest("orthrus", "hydra", "critic"), sorted(map(sha256, rules)))
        self.judge = None if inputs.quick else Judge(lambda name, items, compute: self.steps([name, items], compute))

    def written(self, identity: list[Any], rewrite: Callable[..., Outputs]) -> Outputs:
        outputs: Outputs = []
        for start in range(0, len(self.texts), CHUNK):
            part = self.texts[start : start + CHUNK], self.lams[start : start + CHUNK]
            outputs += self.steps([*identity, part], partial(rewrite, *part))
            self.steps.tell(identity[0], len(outputs), len(self.texts))
        return outputs

    def guarded(self, outputs: Outputs) -> Outputs:
        pairs = [(text, output or text) for text, output in zip(self.texts, outputs, strict=True)]
        return [None if why else out for out, why in zip(outputs, objections(self.model, pairs), strict=True)]

    def scored(self, outputs: Outputs) -> dict[str, Any]:
        design, made = self.design, [output for output in outputs if output]

        def gains() -> dict[str, Any]:
            return {
                setting: {
                    name: f1_gain(self.train, outputs, self.test, self.extreme, size, setting, design.seeds)
                    for name, size in (("all rows", len(self.train)), ("few rows", design.few))
                }
                for setting in design.settings
            }

        return {
            **self._measures(outputs[len(self.train) :], self.judge),
            "distinct": {str(order): distinct(made, order, design.tokens, design.seeds) for order in (1, 2)},
            "fasttext": self.steps(
                ["fasttext", digest(self.train, self.test, self.extreme, outputs), vars(design)], gains
            ),
        }

    def _measures(self, outputs: Outputs, judge: Judge | None) -> dict[str, Any]:
        return measures(self.model, [text for text, _ in self.shown], [gold for _, gold in self.shown], outputs, judge)

    def other_codes(self, free: Outputs) -> dict[str, Any]:
        """Hydra with no guard, given the code of another of the sentences, of the same label or of the other."""
        texts, lams, own = self.texts[len(self.train) :], self.lams[len(self.train) :], free[len(self.train) :]
        label, rng, result = {a.text: a.label for a in self.model.analyze(texts)}, Random(0), {}
        for name, same in (("same label", True), ("other label", False)):
            pools = [[t for t in texts if t != text and (label[t] == label[text]) == same] for text in texts]
            arguments = texts, lams, [rng.choice(pool or texts) for pool in pools]
            write = partial(unguarded, self.model.drafter(), *arguments)
            outputs = self.steps(["other-codes", self.ours, arguments], write)
            found = self._measures(outputs, self.judge and replace(self.judge, meaning=False))
            result[name] = found | {"differs": share(a != b for a, b in zip(own, outputs, strict=True))}
        return result
