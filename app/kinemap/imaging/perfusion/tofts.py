"""Least-squares fits of the Tofts models: C(t) = vp Cp(t) + Ktrans ∫ Cp(u) exp(−kep (t − u)) du.

The models are those of Tofts and others (1999), with vp = 0 in the standard one. The fit is
variable projection (Golub and Pereyra 1973).

For a given kep = Ktrans / ve the model is linear, and the integral is the same in every voxel. So
it is tabulated once over kep, and a fit is a search of that table with Ktrans and vp solved
outright at each entry. That needs no starting guess and cannot fail to converge.
"""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Doubles, Floats, Mask
from kinemap.jit import kernel
from kinemap.parallel import in_parallel

KEP_PER_MIN = np.geomspace(0.002, 20, 513)
COARSE_STRIDE = 32
LEAST_EXPLAINED = 0.5
"""A fit has failed if it explains less of the variance that is not noise, or has a lower F."""
LEAST_F_RATIO = 20.0
_ON_BOUND = 0.98
"""A fraction this near to 1 lies within one entry of the table from its bound."""
_STEP_S = 0.25
_MOST_STEPS = 8192


@dataclass(frozen=True, eq=False)
class Fit:
    """The fits of n curves, as (n,) arrays.

    Ktrans is per minute, and `residual` is the sum of squares in mM². `r_squared` is the share of
    a curve's variance that the model explains.
    """

    ktrans: Floats
    ve: Floats
    vp: Floats
    entry: Floats
    """The place of kep in KEP_PER_MIN, with a fraction."""
    residual: Floats
    r_squared: Floats
    failed: Mask


@dataclass(frozen=True, eq=False)
class Model:
    """The Tofts models at the frames of one exam.

    `plasma_mm` (t,) is Cp at the frames, and `leak` (entries, t) the integral, in mM min.
    """

    plasma_mm: Floats
    leak: Floats

    def fit(self, concentration_mm: Array, extended: bool) -> Fit:
        """Fit curves (n, t) with 0 ≤ ve ≤ 1, and with 0 ≤ vp ≤ 1 if `extended`, else vp = 0."""
        curves = np.ascontiguousarray(concentration_mm, np.float32)
        plasma, leak = self.plasma_mm.astype(np.float64), self.leak.astype(np.float64)
        products = np.column_stack([np.square(leak).sum(axis=1), leak @ plasma, KEP_PER_MIN])
        found = np.empty((len(curves), 7), np.float32)

        def work(start: int, stop: int) -> None:
            most_vp = float(extended)
            _fit(curves[start:stop], plasma, leak, products, most_vp, found[start:stop])

        in_parallel(work, len(curves), 1024)
        ktrans, ve, vp, entry, residual, variation, noise = found.T
        sound = residual - noise < (1 - LEAST_EXPLAINED) * np.maximum(variation - noise, 0)
        sound &= (variation - residual) * (len(plasma) - 2) > LEAST_F_RATIO * residual
        # A fit that ends on a bound shows the bound, not the tissue. Only vp = 0 is a model itself.
        sound &= (entry > 0) & (entry < len(KEP_PER_MIN) - 1)
        sound &= (ktrans > 0) & (ve < _ON_BOUND) & (vp < _ON_BOUND)
        unexplained = np.divide(residual, variation, np.ones_like(ve), where=variation != 0)
        return Fit(ktrans, ve, vp, entry, residual, np.minimum(1 - unexplained, 1), ~sound)

    def curves_mm(self, fit: Fit) -> Floats:
        """(n, t) fitted concentrations; NaN where the fit failed."""
        leak = _between(self.leak, np.nan_to_num(fit.entry))
        curves = fit.ktrans[:, None] * leak + fit.vp[:, None] * self.plasma_mm
        return np.where(fit.failed[:, None], np.nan, curves).astype(np.float32)


class Bolus:
    """A plasma curve, linear between its samples and 0 before them, with its integrals."""

    def __init__(self, times_s: Doubles, plasma_mm: Doubles) -> None:
        self.peak_mm = float(plasma_mm.max())
        self._start_s = times_s[0]
        self._step_s = max(_STEP_S, (times_s[-1] - times_s[0]) / _MOST_STEPS)
        fine_s = np.arange(times_s[0], times_s[-1] + self._step_s, self._step_s)
        self._plasma_mm = np.interp(fine_s, times_s, plasma_mm)
        self._leak = _integrate(self._plasma_mm, KEP_PER_MIN, self._step_s / 60)

    def model(self, frames_s: Doubles) -> Model:
        """The model for frames at these times on the bolus's own clock."""
        steps = (frames_s - self._start_s) / self._step_s
        plasma = np.interp(steps, np.arange(len(self._plasma_mm)), self._plasma_mm, left=0)
        leak = np.ascontiguousarray(_between(self._leak, steps).T, np.float32)
        return Model(plasma.astype(np.float32), leak)


def _between(rows: Floats, places: Array) -> Array:
    """Rows of a table at fractional places, held at its ends."""
    places = np.clip(places, 0, len(rows) - 1)
    below = np.minimum(places.astype(np.intp), len(rows) - 2)
    share = (places - below)[:, None]
    between: Array = rows[below] * (1 - share) + rows[below + 1] * share
    return between


@kernel()
def _integrate(plasma: Doubles, rates: Doubles, step: float) -> Floats:
    """(steps, rates) convolutions with exp(−rate t), exact for a piecewise linear curve."""
    leak = np.zeros((len(plasma), len(rates)), np.float32)
    state = np.zeros((4, len(rates)))
    total, decay, older, newer = state[0], state[1], state[2], state[3]
    for k, rate in enumerate(rates):
        lost = -np.expm1(-rate * step)
        decay[k] = 1 - lost
        newer[k] = (1 - lost / (rate * step)) / rate
        older[k] = lost / rate - newer[k]
    for i in range(1, len(plasma)):
        for k in range(len(rates)):
            total[k] = decay[k] * total[k] + older[k] * plasma[i - 1] + newer[k] * plasma[i]
            leak[i, k] = total[k]
    return leak


@kernel(fastmath={"reassoc", "contract"})
def _dot(rows: Doubles, row: int, curve: Doubles) -> float:
    total = 0.0
    for i in range(len(curve)):
        total += rows[row, i] * curve[i]
    return total


@kernel()
def _solve(
    lc: float, pc: float, ll: float, lp: float, pp: float, kep: float, most_vp: float
) -> tuple[float, float, float]:
    """The fall in the sum of squares, Ktrans and vp, from the products of leak, plasma and curve.

    The best point of the box is inside it, or else on a side that the free solution lies beyond.
    """
    if most_vp == 0:
        ktrans = min(max(lc / ll, 0.0), kep)
        return ktrans * (2 * lc - ktrans * ll), ktrans, 0.0
    inverse = 1 / (ll * pp - lp * lp)
    ktrans, vp = (lc * pp - pc * lp) * inverse, (pc * ll - lc * lp) * inverse
    if 0 <= ktrans <= kep and 0 <= vp <= most_vp:
        return ktrans * lc + vp * pc, ktrans, vp

    def fall(ktrans: float, vp: float) -> tuple[float, float, float]:
        return ktrans * (2 * lc - ktrans * ll - 2 * vp * lp) + vp * (2 * pc - vp * pp), ktrans, vp

    best = (0.0, 0.0, 0.0)
    if not 0 <= vp <= most_vp:
        side = most_vp if vp > 0 else 0.0
        best = fall(min(max((lc - side * lp) / ll, 0.0), kep), side)
    if not 0 <= ktrans <= kep:
        side = kep if ktrans > 0 else 0.0
        other = fall(side, min(max((pc - side * lp) / pp, 0.0), most_vp))
        best = other if other[0] > best[0] else best
    return best


@kernel()
def _fit(
    curves: Floats, plasma: Doubles, leak: Doubles, products: Doubles, most_vp: float, found: Floats
) -> None:
    """Fill `found` (n, 7) with Ktrans, ve, vp, entry and three sums of squares.

    They are the residual, the curve about its mean, and its noise, judged from frame to frame.
    """
    frames, last = curves.shape[1], len(leak) - 1
    curve = np.empty(frames)
    pp = 0.0
    for i in range(frames):
        pp += plasma[i] * plasma[i]
    for voxel in range(len(curves)):
        pc = cc = total = noise = 0.0
        for i in range(frames):
            curve[i] = curves[voxel, i]
            pc += plasma[i] * curve[i]
            cc += curve[i] * curve[i]
            total += curve[i]
            noise += (curve[i] - curve[max(i - 1, 0)]) ** 2 / 2

        def at(k: int, pc: float) -> tuple[float, float, float]:
            lc = _dot(leak, k, curve)
            return _solve(lc, pc, products[k, 0], products[k, 1], pp, products[k, 2], most_vp)

        entry, best = 0, at(0, pc)
        for k in range(COARSE_STRIDE, last + 1, COARSE_STRIDE):
            trial = at(k, pc)
            if trial[0] > best[0]:
                entry, best = k, trial
        stride = COARSE_STRIDE // 2
        while stride:
            for k in (max(entry - stride, 0), min(entry + stride, last)):
                trial = at(k, pc)
                if trial[0] > best[0]:
                    entry, best = k, trial
            stride //= 2
        fall, ktrans, vp = best
        ve, offset = ktrans / products[entry, 2], 0.0
        if 0 < entry < last:
            # The top of the parabola through the best entry and its neighbours.
            lower, upper = at(entry - 1, pc), at(entry + 1, pc)
            bend = 2 * fall - lower[0] - upper[0]
            if bend > 0:
                offset = min(max((upper[0] - lower[0]) / (2 * bend), -0.5), 0.5)
                k, side = (entry + 1, upper) if offset > 0 else (entry - 1, lower)
                ve += abs(offset) * (side[1] / products[k, 2] - ve)
                ktrans += abs(offset) * (side[1] - ktrans)
                vp += abs(offset) * (side[2] - vp)
        for column, value in enumerate(
            (ktrans, ve, vp, entry + offset, cc - fall, cc - total * total / frames, noise)
        ):
            found[voxel, column] = value
