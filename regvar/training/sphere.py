"""Fits the sphere's two maps."""

import warnings

import torch
from torch import Tensor

from regvar.models.orthrus import log_angle
from regvar.models.sphere import Sphere

MAX_ANCHORS = 2000
UMAP_NEIGHBOURS = 30


def fit_sphere(z: Tensor, with_umap: bool, seed: int) -> Sphere:
    angles = log_angle(z.cpu())
    centre = angles.mean(dim=0)
    variances, directions = torch.linalg.eigh(torch.cov((angles - centre).T))
    variances, directions = variances.flip(0)[:3], directions.flip(1)[:, :3]
    # Whitened, or the label's direction would dwarf the others and leave two dots; it keeps half as much again.
    axes = directions / variances.clamp(min=1e-8).sqrt() * torch.tensor([1.5, 1.0, 1.0])[: len(variances)]
    if not with_umap or len(angles) <= UMAP_NEIGHBOURS:
        return Sphere(centre, axes, angles[:0].clone(), torch.zeros(0, 3))
    anchors = angles[torch.randperm(len(angles))[:MAX_ANCHORS]]
    return Sphere(centre, axes, anchors, _umap(anchors, seed))


def _umap(angles: Tensor, seed: int) -> Tensor:
    with warnings.catch_warnings(action="ignore"):
        import umap  # takes many seconds

        mapper = umap.UMAP(UMAP_NEIGHBOURS, min_dist=0.15, spread=0.25, output_metric="haversine", random_state=seed)
        polar, azimuth = torch.from_numpy(mapper.fit_transform(angles.numpy())).float().T
    return torch.stack([polar.sin() * azimuth.cos(), polar.sin() * azimuth.sin(), polar.cos()], dim=1)
