"""The numbers by which enhancing areas are found, outlined and listed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FindingRules:
    frame_mm: float = 3.5
    aim_mm: float = 2.0
    local_reach_mm: float = 30.0
    local_share: float = 0.6
    wider_share: float = 0.33
    tighter_share: float = 0.75
    slender_aspect: float = 2.2
    slender_weight: float = 0.15
    wide_credit: float = 0.4
    body_share: float = 0.6
    spicule_mm: float = 4.0
    any_course_mm: float = 40.0
    stray_radius: float = 1.15
    coil_mm: float = 20.0
    least_background: float = 0.2
    cell_mm: float = 15.0
    background_percentile: float = 85.0
    one_breast_percentile: float = 80.0
    background_course: float = 1.2
    background_margin: float = 1.15
    early_bonus: float = 0.5

    tube_scale_mm: float = 1.1
    least_bend: float = 0.08
    tube_ratio: float = 0.35
    tube_level: float = 0.8
    short_run_mm: float = 8.0
    clutter_reach_mm: float = 2.5
    vessel_mm: float = 20.0
    blood_course: float = 1.4
    vessel_reach_mm: float = 3.0
    ball_mm: float = 2.5

    closing_share: float = 0.58
    least_piece_mm3: float = 10.0
    gap_mm: float = 7.5
    kin_share: float = 0.5
    kin_excess: float = 0.3
    mass_fill: float = 0.65
    mass_share: float = 0.35
    least_mm3: float = 30.0
    most_areas: int = 60
    fringe_mm: float = 1.3
    smoothing_mm: float = 0.0
    network_mm: float = 40.0
    network_gap_mm: float = 6.0
    thin_ball_mm: float = 2.0
    thin_share: float = 0.35
    fill_power: float = 2.3
    rise_power: float = 1.5
    least_evidence: float = 12.0
    wide_mm3: float = 800.0
    wide_fill: float = 0.1
    wide_height: float = 1.4
    hot_spot_ratio: float = 3.0
    hot_spot_within: float = 0.8
    mirror_mm: float = 25.0
    mirror_weight: float = 0.4
    focus_mm: float = 5.0
    most_per_side: int = 8
    most_nodes_per_side: int = 4
    kind_fill: float = 0.45
    kind_aspect: float = 3.5


RULES = FindingRules()
