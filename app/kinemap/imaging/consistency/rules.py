"""The numbers by which the pixels of an exam are judged."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ConsistencyRules:
    """Ratios are of one phase's signal to another's. Shares are of the blocks of tissue."""

    least_blocks: int = 200
    """A smaller image says too little, and is taken as it is."""

    unlike: tuple[tuple[float, float], ...] = ((1.65, 0.04), (2.5, 0.02))
    """Two phases are not one scan when, by one of these ratios, that share is brighter and that
    share is darker than the rest. Contrast alone makes nothing darker."""
    unlike_fast: tuple[tuple[float, float], ...] = ((1.65, 0.15),)
    """The same for a fast series, whose frames have more noise and ghosting."""
    unlike_zeros: float = 0.3
    unlike_negatives: float = 0.12
    """Or when they differ so much in their share of voxels that are 0, or below 0."""
    least_correlation: float = -0.3
    """Or when one is the other's negative."""
    most_labels: int = 24
    """A volume with no more distinct values than this, mostly 0, holds labels."""

    least_step: float = 1.1
    """A smaller change of scale between neighbouring phases does not count."""
    least_noise_rise: float = 1.115
    """Ghosts of enhancing tissue add to the noise, so a rise of the noise needs more."""
    sure_step: float = 1.125
    """A smaller step is asked about, and never corrected unasked."""
    ample_air: float = 0.15
    """The share of the image that must be air for it to show a small rise."""
    noise_error: float = 0.025
    """The greatest standard error with which the noise is a witness."""
    noise_agreement: float = 1.05
    """How near the background's level and grain, and half of its sectors, must agree."""
    fat_darkening: float = 0.94
    fat_rise: float = 1.12
    fat_rise_at_arrival: float = 1.25
    """Fat agrees with a factor if it then changes by no more than these."""
    outlier_steps: float = 6.0
    """In a fast series, a step must also be this many times the usual one."""

    strong_gain: float = 0.45
    strong_lead: float = 3.0
    weak_gain: float = 0.15
    weak_lead: float = 6.0
    """Contrast has arrived when the blocks that gain most gain so much, and so many times more
    than others lose."""
    reversed_gain: float = 0.6
    """The first phase is out of place if it has gained so much against a later one."""
    least_change: float = 0.08
    """Below this, nothing changes at all, as in a scan without contrast."""
    negative_share: float = 0.1
    """So many blocks clearly below 0 mean that the signal was shifted or subtracted."""
    speckle_share: float = 0.15
    sparse_ratio: float = 3.0
    """Images may be subtractions if so many voxels are negative, or are 0 amid noise. They are if
    the first is then so much brighter in a few places than in most."""
    blank_share: float = 0.08
    """A first phase with less of the others' brightness was subtracted from itself."""

    backward_fade: float = 1.08
    """Most tissue never fades so much while the most enhancing tissue brightens."""
    peak_dip: float = 1.06
    total_dip: float = 1.03
    """After the arrival, no phase is so much darker than both an earlier and a later one, in its
    most enhancing tissue or in all its tissue."""


RULES = ConsistencyRules()
