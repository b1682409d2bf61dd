"""One head from what each photo says: outlines on top of the landmarks, then detail."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Floats
from ..model.morphable import MorphableModel
from ..parallel import each_of
from ..rigging.contacts import sealed_lips
from .detail import detail_basis
from .sighting import Sighting
from .silhouette import outline_evidence
from .solver import Evidence, Fit, Prior, Shapes, View, identities, solve


@dataclass(frozen=True)
class Freedom:
    """How far the shape follows the photos. Lengths are metres."""

    reaches: tuple[float, ...]  # of the outline's search, in each round on the identity
    detail_reaches: tuple[float, ...] = ()  # and in each round on the detail
    segments: float = 0.3  # σ by which a segment's coefficients may differ from the whole's
    bumps: tuple[float, ...] = (0.0002, 0.0005, 0.0005, 0.001)  # on rims, features, face, and around it


# What one photo adds to its estimate depends on the angle, so it is allowed little on the face.
ONE_PHOTO = Freedom((), (0.007,), 0.04, (0.00035, 0.00003, 0.00005, 0.001))
SEVERAL_PHOTOS = Freedom((0.014, 0.01, 0.007, 0.005, 0.003), (0.004, 0.002))
_OUTLINE_SIGMA, _PROFILE_SIGMA = 0.002, 0.0002


def _evidence(model: MorphableModel, neutral: Floats, reach: float, seen: tuple[Sighting, View]) -> Evidence:
    """A photo's points, and its outline as far as that lies within `reach` of the head's."""
    sighting, view = seen
    if not sighting.outline:
        return sighting.evidence
    # While the search is wide, a point that is far off is not yet an outlier.
    sigma = max(_PROFILE_SIGMA if sighting.side_on else _OUTLINE_SIGMA, (reach - 0.002) / 6)
    posed = neutral + model.expression_offsets(view.expression)
    return sighting.evidence + outline_evidence(
        model, posed, view.camera, sighting.portrait, sighting.outline, sigma, reach
    )


def refine(
    model: MorphableModel, sightings: Sequence[Sighting], fit: Fit, prior: Prior, freedom: Freedom
) -> Fit:
    """Fit the outlines too; then, with the identity held, what it cannot express."""
    priors = [each.prior for each in sightings]

    def evidence(fit: Fit, reach: float) -> list[Evidence]:
        return each_of(
            partial(_evidence, model, fit.neutral(model), reach), list(zip(sightings, fit.views, strict=True))
        )

    for reach in freedom.reaches:
        fit = solve(identities(model), evidence(fit, reach), fit, (prior, priors), 2)
    basis = detail_basis(model)
    base = model.shape(fit.identity)
    seal = sealed_lips(model, base)
    shapes = Shapes(base + seal, basis.at, model.expressions)
    precision = basis.precision(freedom.segments, freedom.bumps)
    none = Prior(np.zeros(len(precision)), precision)
    detail = Fit(none.mean, fit.views)
    for reach in freedom.detail_reaches:
        detail = solve(shapes, evidence(fit, reach), detail, (none, priors), 2)
        fit = Fit(fit.identity, detail.views, seal + basis.offsets(detail.identity))
    return fit
