"""Habitats: a map's prototypes clustered into a few named kinds of tissue."""
