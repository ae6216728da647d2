"""A series of visits, with each lesion's change through them."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from kinemap.arrays import Doubles
from kinemap.imaging.follow_up.cautions import cautions, patient_doubt
from kinemap.imaging.follow_up.changes import Change, visit_name
from kinemap.imaging.follow_up.visit import Visit


@dataclass(frozen=True, eq=False)
class VisitSeries:
    """The `visits` are in the order of time, and end with the current one."""

    visits: tuple[Visit, ...]
    changes: tuple[Change, ...]

    @property
    def names(self) -> list[str]:
        return [visit_name(n, len(self.visits)).capitalize() for n in range(len(self.visits))]

    @property
    def dates(self) -> list[str]:
        return [each.case.exam.identity.date for each in self.visits]

    @property
    def days(self) -> list[int] | None:
        """Since the first visit; None unless the dates are known, and rise."""
        try:
            days = [date.fromisoformat(each).toordinal() for each in self.dates]
        except ValueError:
            return None
        return [each - days[0] for each in days] if (np.diff(days) > 0).all() else None

    @property
    def doubt(self) -> str:
        """Why the exams may not be one patient's, or nothing if the files prove it."""
        *priors, now = (each.case.exam.identity for each in self.visits)
        return " ".join(dict.fromkeys(filter(None, (patient_doubt(now, each) for each in priors))))

    @property
    def cautions(self) -> tuple[str, ...]:
        *priors, now = self.visits
        several = len(priors) > 1
        found = [
            f"{name}: " * several + text
            for name, prior in zip(self.names, priors, strict=False)
            for text in cautions(now.case.exam, prior.case.exam, prior.aligned)
        ]
        unordered = several and len(set(filter(None, self.dates[:-1]))) < len(priors)
        return (*found, *["The dates do not settle the order of the visits: check it."] * unordered)

    def habitats_percent(self, change: Change) -> Doubles:
        """(visits, habitats) a lesion's shares of the current map's habitats; 0 if absent."""
        case = self.visits[-1].case
        if case.training is None:
            return np.zeros((len(self.visits), 0))
        habitats, shares = case.habitats, np.zeros((len(self.visits), len(case.habitats)))
        for own, found in zip(shares, change.visits, strict=True):
            if found:
                own[:] = np.bincount(habitats.of_tile, found.tiles_cc, len(habitats))
                own *= 100 / own.sum()
        return shares
