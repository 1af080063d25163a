"""Trains Orthrus on labelled sentences: fit, calibrate on rows that were not trained on, score, map the sphere."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace

import numpy as np
import torch
from torch import Tensor

from regvar.errors import RegvarError
from regvar.models.backbone import Backbone, Encoder, frozen_backbone
from regvar.models.checkpoint import Checkpoint
from regvar.models.encoders import frozen_encoder, is_random, lasting_name
from regvar.models.orthrus import Orthrus, OrthrusConfig, sup_norm
from regvar.models.pretrained import adapter_of, attach_adapter, device
from regvar.text import fingerprint, label_key, spellings
from regvar.training.algorithm1 import NEUTRAL, UNKNOWN, Algorithm1, Batch
from regvar.training.findings import findings
from regvar.training.loop import Losses, Run, digest, one_thread, run_steps, seeded
from regvar.training.recipes import Recipe
from regvar.training.sphere import fit_sphere
from regvar.training.teacher import fit_teacher

MIN_ROWS, MAX_ROWS, MAX_LABELS = 4, 1_000_000, 1000
FOLDS = 4
CALIBRATION_ROWS = 2000
STEP_TOKENS = 320  # a step's sentences are encoded in pieces this large, which wastes little on padding


@dataclass(frozen=True)
class Labelled:
    """A blank label means unknown. `strengths` are optional weak labels for the norm: larger is stronger."""

    texts: Sequence[str]
    labels: Sequence[str]
    strengths: Sequence[float] | None = None


def train_orthrus(
    rows: Labelled,
    recipe: Recipe,
    run: Run,
    neutral: str | None = None,
    calibration: Labelled | None = None,
    loaded: Encoder | None = None,
) -> Checkpoint:
    """`neutral` names the label of rows that belong to no class. `calibration` replaces the recipe's own split.

    `loaded` stands in for the recipe's frozen backbone.
    """
    if recipe.lora_rank and is_random(recipe.backbone):
        raise RegvarError(f"A random encoder is never tuned, as {recipe.name} would. Use the recipe quick or paper.")
    if len(rows.texts) != len(rows.labels):
        raise RegvarError(f"Got {len(rows.texts)} texts and {len(rows.labels)} labels: each text needs one label.")
    if not 0 < recipe.kappa < 1:
        raise RegvarError(f"κ must lie between 0 and 1: got {recipe.kappa}.")
    names = _label_names(rows, neutral)
    extra = calibration or Labelled([], [])
    texts = [*rows.texts, *extra.texts]
    classes = {label_key(name): i for i, name in enumerate(names)} | ({label_key(neutral): NEUTRAL} if neutral else {})
    y = torch.tensor(
        [classes.get(label_key(label), UNKNOWN) for label in [*rows.labels, *extra.labels]], device=device()
    )
    usable = np.flatnonzero([bool(text.strip()) for text in texts])
    own, spare = usable[usable < len(rows.texts)], usable[usable >= len(rows.texts)]
    fewest = 2 if recipe.calibration == "training" else MIN_ROWS
    if not fewest <= len(own) <= MAX_ROWS:
        raise RegvarError(f"Training takes {fewest} to {MAX_ROWS:,} rows with text: got {len(own):,}.")

    with seeded(recipe.seed):
        backbone = loaded or (Backbone if recipe.lora_rank else frozen_encoder)(recipe.backbone, recipe.layers)
        config = OrthrusConfig(
            lasting_name(recipe.backbone),
            recipe.layers,
            backbone.width,
            names,
            recipe.angular,
            knows_neutral=bool((y == NEUTRAL).any()),
            dim=max(recipe.dim, min(len(names) * 5 // 4, backbone.width)),  # a direction for each label
            kappa=recipe.kappa,
            head_layers=recipe.head_layers,
        )
        fitter = _Fitter(backbone, config, recipe, texts, y, _scaled(rows.strengths))
        if len(spare) or recipe.calibration == "held-out":
            if not len(spare):
                folds = _folds(texts, y, own, max(FOLDS, len(own) // CALIBRATION_ROWS), recipe.seed)
                own, spare = own[folds != 0], own[folds == 0]
            orthrus = fitter.fit(own, "Orthrus", run)
            unseen = [(orthrus, spare)]
        elif recipe.calibration == "cross-fitted":
            folds = _folds(texts, y, own, FOLDS, recipe.seed)
            unseen = [
                (fitter.fit(own[folds != k], f"Fold {k + 1}", replace(run, state=None)), own[folds == k])
                for k in np.unique(folds)
            ]
            orthrus = fitter.fit(own, "Orthrus", run)
        else:
            orthrus, unseen = fitter.fit(own, "Orthrus", run), []

        with torch.no_grad():
            parts = [(model, fitter.encode(part)) for model, part in unseen or [(orthrus, own)]]
            raw_norms = torch.cat([sup_norm(model.raw_code(x)) for model, x in parts])
            for model in {orthrus, *(model for model, _ in parts)}:
                model.calibrate(raw_norms)
            tested = np.concatenate([part for _, part in unseen or [(orthrus, own[:0])]])
            found = findings(parts, tested, y, len(rows.texts)) if unseen else {"held_out": {}}
            sphere = fit_sphere(orthrus.code(torch.cat([x for _, x in parts])), recipe.umap, recipe.seed)

    if recipe.lora_rank:
        backbone = frozen_backbone(recipe.backbone, recipe.layers, adapter_of(backbone.model))
    return Checkpoint(backbone, orthrus, sphere, {"orthrus": {"recipe": asdict(recipe), "rows": len(own), **found}})


def _label_names(rows: Labelled, neutral: str | None) -> list[str]:
    """The classes, whatever their case and spacing, each under its most common spelling."""
    spelt = spellings(label for text, label in zip(rows.texts, rows.labels, strict=True) if text.strip())
    if neutral and spelt.pop(label_key(neutral), None) is None:
        raise RegvarError(f'No row has the label "{neutral}". Check --neutral-label.')
    names = list(spelt.values())
    if not 2 <= len(names) <= MAX_LABELS:
        found = f'only "{names[0]}"' if len(names) == 1 else f"{len(names):,}"
        raise RegvarError(
            f"Training needs 2 to {MAX_LABELS:,} different labels: found {found}. Check the label column."
        )
    return names


def _scaled(strengths: Sequence[float] | None) -> Tensor | None:
    return None if strengths is None else torch.tensor(strengths, dtype=torch.float32, device=device())


def _folds(texts: Sequence[str], y: Tensor, rows: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A fold for each of `rows`, dealt label by label. Copies of a sentence share one."""
    labels, keys = y.tolist(), [fingerprint(texts[i]) or texts[i] for i in rows]
    fold_of: dict[str, int] = {}
    for i in sorted(np.random.default_rng(seed).permutation(len(rows)), key=lambda i: labels[rows[i]]):
        fold_of.setdefault(keys[i], len(fold_of) % count)
    if len(fold_of) < MIN_ROWS:
        raise RegvarError(f"Training needs at least {MIN_ROWS} different texts: found {len(fold_of)}.")
    return np.array([fold_of[key] for key in keys])


class _Fitter:
    """Runs Algorithm 1 on any subset of the rows. A frozen backbone encodes them once."""

    def __init__(
        self,
        backbone: Encoder,
        config: OrthrusConfig,
        recipe: Recipe,
        texts: list[str],
        y: Tensor,
        strength: Tensor | None,
    ) -> None:
        self.config, self.recipe, self.y, self.strength = config, recipe, y, strength
        self.texts = texts
        self.encode: Callable[[np.ndarray], Tensor]
        if recipe.lora_rank:
            attach_adapter(backbone.model, recipe.lora_rank)
            self.encode = lambda rows: backbone([texts[i] for i in rows], STEP_TOKENS)
        else:
            self.encode = backbone(texts).__getitem__
        self.adapter = [weight for weight in backbone.parameters() if weight.requires_grad]

    def fit(self, rows: np.ndarray, stage: str, run: Run) -> Orthrus:
        with nullcontext() if self.adapter else one_thread():
            return self._fit(rows, stage, run)

    def _fit(self, rows: np.ndarray, stage: str, run: Run) -> Orthrus:
        recipe = self.recipe
        classes, teacher = len(self.config.labels), None
        if recipe.teacher:
            teacher = fit_teacher(self.encode(rows), self.y[rows], classes, recipe.teacher, recipe.balanced)
        with seeded(recipe.seed):  # every fold starts alike, so that their raw norms are on one scale
            orthrus = Orthrus(self.config).to(device())
            algorithm = Algorithm1(orthrus, self.adapter, recipe, teacher)
        rng = np.random.default_rng(recipe.seed)
        with torch.no_grad():
            sample = self.encode(rng.permutation(rows)[:500])
            orthrus.centre.copy_(sample.mean(dim=0))
            orthrus.spread.copy_((sample - orthrus.centre).std().clamp(min=1e-6))

        fewest = recipe.min_steps * (min(1 + classes / 40, 4) if teacher else 1)  # more labels take longer to imitate
        per_epoch = math.ceil(len(rows) / recipe.batch_size)
        epochs = max(recipe.epochs, math.ceil(fewest / per_epoch))
        batches = [batch for _ in range(epochs) for batch in np.array_split(rng.permutation(rows), per_epoch)]

        def take_step(step: int) -> Losses:
            batch = batches[step]
            strength = None if self.strength is None else self.strength[batch]
            return algorithm.step(
                Batch(self.encode(batch), self.y[batch], strength), np.random.default_rng([recipe.seed, step])
            )

        targets = [column[rows].tolist() for column in (self.y, self.strength) if column is not None]
        job = digest(asdict(recipe), [self.texts[i] for i in rows], targets)
        run_steps(stage, len(batches), take_step, algorithm.optimizers, job, run)
        return orthrus.requires_grad_(False)
