"""Two maps from the code's angle to the unit sphere in three dimensions."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from regvar.models.orthrus import log_angle

NEIGHBOURS = 5


@dataclass(frozen=True)
class Sphere:
    """The linear map is a projection. UMAP's is stored as the places of its anchors, so serving never imports it."""

    centre: Tensor  # (dim,)
    axes: Tensor  # (dim, 3)
    anchors: Tensor  # (n, dim) log angles; n = 0 without UMAP
    places: Tensor  # (n, 3)

    def place(self, z: Tensor) -> dict[str, Tensor]:
        """Unit vectors (len(z), 3) under each map."""
        angles = log_angle(z.cpu())
        maps = {"linear": (angles - self.centre) @ self.axes}
        if len(self.anchors):
            distance, nearest = torch.cdist(angles, self.anchors).topk(NEIGHBOURS, largest=False)
            maps["umap"] = (self.places[nearest] / (distance[..., None] ** 2 + 1e-4)).sum(dim=1)
        return {name: F.normalize(points, dim=1) for name, points in maps.items()}
