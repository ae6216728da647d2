"""The window's features: modules of `kinemap.gui`, each with an `install(window)`.

Their order is that of their menu entries and toolbar controls.
"""

FEATURES = (
    "files",
    "opening",
    "pacs",
    "workspaces",
    "figures",
    "views",
    "viewing",
    "colours",
    "maps",
    "lesions",
    "report",
    "motion",
    "follow_up",
    "projection",
    "tables",
    "help",
    "preferences",
)
