"""Makes a study: draws the sources, has each method rewrite them, and freezes the result."""

import hashlib
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from regvar.errors import RegvarError
from regvar.files import EXAMPLES, bundled, sha256
from regvar.methods import Outputs, find_method, run_baseline, run_own
from regvar.study.design import Source, Study, freeze
from regvar.study.inputs import Candidates, counted, read_candidates, read_outputs
from regvar.study.plan import LAMBDAS, Plan, require_name
from regvar.text import fingerprint

if TYPE_CHECKING:
    from regvar.pipeline import Model

CHUNK = 64  # candidates analysed at a time, until there are enough


@dataclass(frozen=True)
class Inputs:
    file: Path | None = None  # None: the bundled examples
    text_column: str | None = None
    label_column: str | None = None
    outputs: Sequence[Path] = ()  # other systems', each named after its file


def create(
    load_model: Callable[[], "Model"],
    plan: Plan,
    inputs: Inputs,
    baseline: Callable[..., tuple[Outputs, str]] = run_baseline,
) -> Study:
    """Whatever can be refused without the model is refused before it is loaded. `baseline` may run elsewhere."""
    names = _method_names(plan, inputs)
    plan.check(len(names))
    methods = {name: find_method(name) for name in plan.methods}
    candidates = read_candidates(inputs.file or EXAMPLES, inputs.text_column, inputs.label_column)
    given = {path: read_outputs(path) for path in inputs.outputs}

    model = load_model()
    sources = list(islice(_drawn(model, plan, candidates), plan.sources_wanted(len(names))))
    if not sources:
        raise RegvarError("None of the sentences can be a source: none is extreme, or clear. Allow all sentences.")
    texts, lams = [source.text for source in sources], [source.lam for source in sources]
    others = {path.stem: _matched(path, outputs, texts) for path, outputs in given.items()}
    ran = {name: baseline(name, texts, lams, plan.seed) for name, method in methods.items() if method.baseline}
    ours = {name: ran[name][0] if name in ran else run_own(name, model, texts, lams, plan.seed) for name in methods}
    details = {f"method {name}": used for name, (_, used) in ran.items()}
    return replace(
        freeze(plan, sources, ours | others),
        provenance=_provenance(model, inputs, candidates) | details,
        lambda_methods=[name for name, method in methods.items() if method.uses_lambda],
        notes=list(_notes(plan, names, candidates, len(sources))),
    )


def _method_names(plan: Plan, inputs: Inputs) -> list[str]:
    names = [*plan.methods, *(path.stem for path in inputs.outputs)]
    for name in names:
        require_name("method's name", name)
        if names.count(name) > 1:
            raise RegvarError(f'Two methods are named "{name}". Drop one, or rename its file.')
    return names


def _drawn(model: "Model", plan: Plan, candidates: Candidates) -> Iterator[Source]:
    """The eligible sources in a random order, each with its λ."""
    if not (candidates.labelled or model.is_sentiment):
        raise RegvarError("The file has no labels and this model does not predict sentiment. Add a label column.")
    random = Random(plan.seed)
    texts = random.sample(list(candidates.labels), len(candidates.labels))
    for start in range(0, len(texts), CHUNK):
        for analysis in model.analyze(texts[start : start + CHUNK]):
            label = candidates.labels[analysis.text] or (None if analysis.note else analysis.label)
            if label and (analysis.extreme or not plan.extremes_only):
                yield Source(analysis.text, label, random.choice(LAMBDAS))


def _matched(path: Path, outputs: dict[str, str], texts: Sequence[str]) -> list[str | None]:
    found = [outputs.get(fingerprint(text)) for text in texts]
    if not any(found):
        raise RegvarError(f"{path.name} has no output for any of the study's sources. Make it from the same sentences.")
    return found


def _provenance(model: "Model", inputs: Inputs, candidates: Candidates) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        model.save(folder)
        checkpoint = _weights_hash(Path(folder))
    labels = "the file's" if candidates.labelled else "the model's verdicts"
    return {
        "checkpoint": checkpoint,
        **({} if model.checkpoint.hydra else {"borrowed decoder": _weights_hash(bundled("checkpoints"))}),
        "labels": labels if inputs.file else "the bundled examples' (model-written, model-labelled)",
        **{f"file {path.name}": sha256(path) for path in (inputs.file or EXAMPLES, *inputs.outputs)},
    }


def _weights_hash(folder: Path) -> str:
    """The same as `cat *.safetensors | sha256sum`."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.safetensors")))).hexdigest()


def _notes(plan: Plan, methods: Sequence[str], candidates: Candidates, drawn: int) -> Iterator[str]:
    kind = "extreme sentences" if plan.extremes_only else "sentences"
    yield f"The sources are {drawn:,} {kind}, drawn at random from {len(candidates.labels):,} usable rows."
    if plan.sources and drawn < plan.sources:
        yield f"{plan.sources:,} sources were asked for, but no more were eligible."
    if candidates.skipped:
        yield f"Rows left out: {counted(candidates.skipped)}."
    if not candidates.labelled:
        yield "No label column was found, so sentiment is scored against the model's verdicts, which may favour Hydra."
    for name in methods:
        if re.search(rf"\b{re.escape(name)}\b", plan.consent, re.IGNORECASE):
            yield f'The consent text holds "{name}", the name of a method. Raters will see it.'
