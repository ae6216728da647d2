"""Exact search for the best-matching unit (BMU), the prototype nearest to a sample."""
