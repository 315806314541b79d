"""Widen a prior wherever it would cramp the data. See docs/regression-priors.md."""

import numpy as np
from scipy import special

from bayeslab.core.types import Array
from bayeslab.exact import log_kernel
from bayeslab.laplace import MAX_NEWTON_STEPS, line_search
from bayeslab.regression.directions import ROUNDING, directions, triangle
from bayeslab.regression.families import Family

LEVEL_SD = 5.0
"""How far a linear predictor may easily move: from evens to odds of 150 to 1."""
ENTANGLED, CRAMPED = 4.0, 2.0
"""How many times too narrow the prior may be, judged by X alone and at a trial fit."""
CONTRADICTED, CLEAR = 1.5, 3.0
"""A trial fit overrules the prior if it is this many prior sds from the centre, and
this many standard errors. Separated rows can reach the first, but not the second."""
FLAT = 1e6
"""A prior this many times wider gives all but maximum likelihood, yet has a mode."""
MAX_TRIALS = 30
"""Only a guard against a loop: each trial that widens at least doubles some sd."""
MAX_OVERLAP = 8
"""Larger multiples of vague directions come from their being nearly parallel."""
MANY_EVENTS = 4
"""With more information than this, a row fixes its own linear predictor to +-1/2."""
LEAST_SUPPORT = 1e-6
"""Stands for zero where no other row bears out a row's fit."""
SETTLED, SETTLED_SHARE = 0.3, 1e-3
"""A trial fit needs only rough weights, so it stops once no linear predictor moves by
more than the first, plus the second times its distance from the prior's centre."""


class Widener:
    """Holds the prior beta = mean + to_raw @ root @ (standard normals) as it grows."""

    def __init__(
        self, X: Array, family: Family, mean: Array, to_raw: Array, from_raw: Array
    ) -> None:
        self.X, self.family, self.mean = X, family, mean
        self.to_raw, self.from_raw = to_raw, from_raw
        self.root, self.widenings = np.eye(len(mean)), 0

    def follow_trial_fits(self, reach: Array) -> None:
        """Widen until a trial fit asks no more. `reach` is a root that it may add."""
        for trial in range(MAX_TRIALS):
            both = np.vstack([self.root.T, (self.from_raw @ reach).T])
            root = self.to_raw @ np.linalg.qr(both, "r").T * (1 if trial else FLAT)
            weights, change = self._trial_fit(root)
            seen, unseen = directions(self.X, weights)
            before = self.widenings
            is_precise = self.make_room(weights, seen, unseen, self.X @ change, CRAMPED)
            self._give_way(change, seen)
            # The flat trial is enough if it is precise, and otherwise proves little.
            if self.widenings == before if trial else is_precise:
                return

    def make_room(
        self,
        weights: Array,
        seen: Array,
        unseen: Array,
        shifts: Array | float = 0.0,
        by: float = ENTANGLED,
    ) -> bool:
        """Let informative rows move by LEVEL_SD. Return whether all are precise."""
        Z = self.X @ seen
        leverage = np.einsum("i,ij,ij->i", weights, Z, Z)
        # A row that only fits itself determines nothing, unless it holds many events.
        support = 1 - leverage / np.maximum(weights / MANY_EVENTS, 1)
        leverage /= np.maximum(support, LEAST_SUPPORT)
        leverage /= 1 + (shifts / LEVEL_SD) ** 2  # rows fitted far out need more room
        # Along each axis, the standard error of its informative rows' predictors.
        _, errors, turn = np.linalg.svd(triangle(Z, leverage))
        needed = self._in_prior_sds(seen @ turn.T * LEVEL_SD / errors)

        # What the data leave open (a repeated term, a rare level) keeps its prior, so
        # it is taken out of what the precise directions need.
        idle = np.linalg.qr(self._in_prior_sds(unseen)).Q
        needed -= idle @ (idle.T @ needed)
        is_precise = errors < 1
        vague = (needed / np.linalg.norm(needed, axis=0))[:, ~is_precise]
        size = np.maximum(np.linalg.norm(needed, axis=1, keepdims=True), 1)
        overlap = np.linalg.lstsq(vague / size, needed / size)[0]
        needed -= vague @ overlap.clip(-MAX_OVERLAP, MAX_OVERLAP) * is_precise

        needed /= np.hypot(1, errors**2)  # room fades as the errors pass 1
        axes, ratios, _ = np.linalg.svd(needed, full_matrices=False)
        self._stretch(axes, ratios, ratios > by)
        return bool(is_precise.sum() == len(self.mean))

    def _give_way(self, change: Array, seen: Array) -> None:
        """Bring a fit that contradicts the prior to within half an sd of its centre."""
        axes, errors, _ = np.linalg.svd(self._in_prior_sds(seen), full_matrices=False)
        distances = np.abs(self._in_prior_sds(change) @ axes)
        is_far = distances > np.maximum(CONTRADICTED, CLEAR * errors)
        self._stretch(axes, 2 * distances, is_far)

    def _in_prior_sds(self, steps: Array) -> Array:
        return np.linalg.solve(self.root, self.from_raw @ steps)

    def _stretch(self, axes: Array, ratios: Array, chosen: Array) -> None:
        if chosen.any():
            self.root += self.root @ axes * ((ratios - 1) * chosen) @ axes.T
            self.widenings += 1

    def _trial_fit(self, root: Array) -> tuple[Array, Array]:
        """Return each row's information at the mode, and the mode less the mean."""
        b, offset = self.family.logistic_form(np.zeros(()))  # an inferred r is 1
        X, y, z = self.X, self.family.y, np.zeros(len(root))
        start = X @ self.mean + offset

        def height(z: Array) -> float:
            return log_kernel(start + X @ (root @ z), y, b - y).sum() - z @ z / 2

        reached = height(z)
        for _ in range(MAX_NEWTON_STEPS):
            shifts = X @ (root @ z)
            p, q = special.expit(start + shifts), special.expit(-start - shifts)
            weights, slope = b * p * q, (y * q - (b - y) * p) @ X @ root - z
            R = np.vstack([triangle(X, weights) @ root, np.eye(len(z))])
            axes = np.linalg.inv(np.linalg.qr(R, "r"))
            step = axes @ (slope @ axes)
            if (abs(X @ (root @ step)) < SETTLED + SETTLED_SHARE * abs(shifts)).all():
                break
            z, reached = line_search(height, z, reached, step)
        return weights * (weights > ROUNDING), root @ z
