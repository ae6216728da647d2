"""Image filters: smoothing, morphology, connected components and noise estimation."""
