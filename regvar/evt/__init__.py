"""Extreme value theory: the heavy-tailed prior and the tools that test a sample against it."""

from regvar.evt.prior import LogisticPrior
from regvar.evt.tail import hill, independence_test, radius_angle_dependence, rank_transform

__all__ = ["LogisticPrior", "hill", "independence_test", "radius_angle_dependence", "rank_transform"]
