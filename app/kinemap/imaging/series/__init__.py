"""The study's other series: T2, diffusion and ADC, and what they show of a lesion."""
