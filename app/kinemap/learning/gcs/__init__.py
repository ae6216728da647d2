"""Growing cell structures (GCS; Fritzke 1994)."""
