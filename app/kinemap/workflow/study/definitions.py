"""The columns of `kinemap measure` that are features of a study, each defined in a line."""

_MEASURES = {
    "volume_cc": "Volume of the outline",
    "diameter_mm": "Longest diameter of the outline, in any direction",
    "diameter_2_mm": "Longest diameter at right angles to the first",
    "diameter_3_mm": "Extent at right angles to the first two diameters",
    "pieces": "Number of separate pieces of the outline",
    "to_nipple_mm": "Distance from the nearest edge to the nipple",
    "to_skin_mm": "Distance from the nearest edge to the skin",
    "to_chest_wall_mm": "Distance from the nearest edge to the chest wall",
    "ftv_cc": "Functional tumour volume, by the rule in the column ftv_rule",
    "washout_percent": "Share of the enhancing voxels whose signal falls after the early point",
    "plateau_percent": "Share of the enhancing voxels whose signal stays level",
    "persistent_percent": "Share of the enhancing voxels whose signal goes on rising",
    "mean_early_percent": "Rise of the lesion's mean signal from the baseline to the early point",
    "mean_delayed_percent": "Change of the lesion's mean signal from the early to the late point",
    "suspicious_early_percent": "Early rise of the 3 mm neighbourhood with the most wash-out",
    "suspicious_delayed_percent": "Change of that neighbourhood from the early to the late point",
}
_STATISTICS = {
    "mean": "Mean",
    "sd": "Standard deviation",
    "p10": "10th percentile",
    "median": "Median",
    "p90": "90th percentile",
}


def definition_of(column: str) -> str | None:
    """None for a column that is no feature, such as a position, a class or a rule."""
    value, _, statistic = column.rpartition("_")
    if statistic in _STATISTICS:
        return f"{_STATISTICS[statistic]} of the mapping's {value} over the voxels that have one"
    return _MEASURES.get(column)
