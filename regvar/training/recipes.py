"""The three ways to train Orthrus. They share one implementation, in algorithm1.py."""

from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Recipe:
    name: str
    backbone: str
    layers: int | None = None  # how many of its first layers to keep
    lora_rank: int = 0  # 0 leaves the backbone frozen
    angular: bool = True  # the remedies of models/orthrus.py, and the two losses on the norm
    dim: int = 50  # of the code, unless the labels need more
    head_layers: int = 2
    region_weights: tuple[float, float] | None = None  # of a head on its own rows and on all; None: the paper's
    calibration: str = "held-out"  # or "cross-fitted", or "training" as in Algorithm 1
    umap: bool = False
    adversary: float = 1e-3  # the paper's λ₃
    epochs: int = 3
    min_steps: int = 400
    learning_rate: float = 1.5e-3
    weight_decay: float = 0.01
    dropout: float = 0.0  # on the backbone's vector
    teacher: float = 0.0  # above 0, the heads learn from a logistic regression with this C
    balanced: bool = False  # which then weights every label alike
    batch_size: int = 64
    kappa: float = 0.25
    seed: int = 0

    def adjusted(self, backbone: str | None = None, epochs: int | None = None, **settings: Any) -> "Recipe":
        """Another backbone is used whole, and a given number of epochs is taken to the letter."""
        if backbone and backbone != self.backbone:
            settings |= {"backbone": backbone, "layers": None}
        if epochs:
            settings |= {"epochs": epochs, "min_steps": 1}
        return replace(self, **settings)


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe(
            "default", "intfloat/e5-small-v2", layers=6, lora_rank=8, region_weights=(1.0, 0.2), umap=True, epochs=2
        ),
        Recipe(
            "quick",
            "sentence-transformers/all-MiniLM-L6-v2",
            head_layers=0,
            calibration="cross-fitted",
            epochs=10,
            min_steps=200,
            learning_rate=2.5e-3,
            dropout=0.4,
            teacher=10.0,
        ),
        Recipe("paper", "google-bert/bert-base-uncased", angular=False, calibration="training", epochs=30),
    )
}
