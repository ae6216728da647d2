"""The window's features: modules of this package, each with an `install(window)`.

Their order is that of their menu entries and toolbar controls.
"""

FEATURES = (
    "files",
    "opening",
    "pacs",
    "figures",
    "image_tools",
    "viewing",
    "colours",
    "maps",
    "lesions",
    "report",
    "motion",
    "follow_up",
    "workspaces",  # After the features whose work it saves.
    "projection",
    "tables",
    "help",
    "preferences",
)
