"""The numbers by which enhancing areas are found, outlined and listed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FindingRules:
    """The manual's page on findings explains the method, and what each rule is worth.

    A *rise* of 1 is an enhancement of 100%. A *height* is a rise in units of the background. A
    *course* is the late rise over the early one. A *core* is the 75th percentile of a piece. *Fill*
    is the share that a piece fills of the ellipsoid with its moments, and a *radius* is a distance
    from that ellipsoid's centre, with 1 on its surface.
    """

    coil_mm: float = 20.0
    """The baseline by which a subtraction is divided is averaged over this Gaussian."""
    cell_mm: float = 15.0
    """The background is a percentile of the peaks of cubes of this size."""
    background_percentile: float = 85.0
    one_breast_percentile: float = 80.0
    background_course: float = 1.3
    """Background goes on rising by at least this much."""
    least_background: float = 0.2
    """A smaller rise is no enhancement, however quiet the breast."""
    background_margin: float = 1.2
    early_bonus: float = 1.0
    """What an early height has over the late one is added this many times more."""

    tube_scale_mm: float = 1.1
    """The Gaussian under which the Hessian is taken."""
    least_bend: float = 0.08
    """Across a tube, the image bends by this share of its value per mm²."""
    tube_ratio: float = 0.45
    """Its lesser bend across is at least this share of the greater, and its bend along at most
    this share of the lesser."""
    tube_height: float = 0.8
    clutter_mm: float = 8.0
    """A run of tubular voxels that is longer has no say in the background."""
    vessel_mm: float = 20.0
    """A longer run with the blood's course is a vessel, if its network reaches `network_mm`."""
    network_mm: float = 40.0
    """A longer run is a vessel whatever its course."""
    blood_course: float = 1.4
    """A course up to this multiple of the vessels' own may be blood."""
    only_blood_course: float = 0.75
    """Thin non-mass enhancement with a lower course, which is also the blood's, is not listed."""
    vessel_reach_mm: float = 3.0
    ball_mm: float = 2.5
    """Within `vessel_reach_mm` of a vessel, only what holds a ball of this radius is kept."""
    thin_share: float = 0.35
    """A piece is thin if no ball of `thin_ball_mm` fits it even at this share of its core."""
    thin_ball_mm: float = 2.0

    closing_share: float = 0.58
    """A piece ends where the level has fallen to this share of its mean."""
    least_piece_mm3: float = 10.0
    gap_mm: float = 7.5
    """Pieces this close are one area, if each has `kin_share` of the first one's core."""
    kin_share: float = 0.5
    kin_excess: float = 0.3
    """It also needs this share of the height by which the first one tops the background."""
    stray_radius: float = 1.15
    """A piece beyond this is left out, unless it is solid, with a course within `lobe_course`."""
    lobe_course: float = 0.2
    mass_fill: float = 0.65
    """A piece with this fill and `mass_share` of its area's volume is a mass by itself."""
    mass_share: float = 0.35
    body_share: float = 0.6
    """If this much of an area is thick, it ends `spicule_mm` beyond its thick part."""
    spicule_mm: float = 4.0
    hot_spot_radius: float = 0.8
    """An area within this radius of a wide one, up to `hot_spot_ratio` as high, is part of it."""
    hot_spot_ratio: float = 3.5

    least_mm3: float = 30.0
    """A ball of about 4 mm."""
    least_evidence: float = 16.0
    """An area is listed if (core − `evidence_from`) × mm³ × fill^`fill_power` × rise^`rise_power`
    reaches this. The rise counts up to 1."""
    evidence_from: float = 0.85
    fill_power: float = 2.3
    rise_power: float = 2.5
    slender_aspect: float = 2.2
    """An area that is more slender loses evidence, but keeps `slender_weight` of it."""
    slender_weight: float = 0.15
    wide_mm3: float = 550.0
    """An area with this volume, `wide_fill` and `wide_height` is wide, and is always listed."""
    wide_fill: float = 0.1
    wide_height: float = 1.3
    wide_credit: float = 0.6
    """A wide area is ranked as if it had at least this fill."""
    faint_ball_mm: float = 3.6
    """A mass below the background must hold a ball of this radius above `faint_height`."""
    faint_height: float = 0.33
    faint_mm3: float = 1500.0
    faint_fill: float = 0.78
    faint_surround: float = 0.25
    """At most this share of its surroundings enhances like it, and their median is at most
    `faint_edge` of its own."""
    faint_edge: float = 0.33
    mirror_mm: float = 25.0
    """An area with a like one this near to its mirror image keeps `mirror_weight` of its rank."""
    mirror_weight: float = 0.4
    focus_mm: float = 5.0
    kind_fill: float = 0.45
    """With less fill, or with a longest axis over `kind_aspect` of the shortest, it is non-mass."""
    kind_aspect: float = 3.5
    axillary_non_mass_mm3: float = 1500.0
    """Smaller non-mass enhancement in the axilla is not listed."""
    most_per_side: int = 8
    most_nodes_per_side: int = 4

    fringe_mm: float = 1.3
    """How far an outline may lie beyond what stands out."""
    aim_mm: float = 2.0
    local_reach_mm: float = 30.0
    """A click on nothing that stands out takes what has `local_share` of its rise, this far."""
    local_share: float = 0.6
    wider_share: float = 0.33
    tighter_share: float = 0.75


RULES = FindingRules()
