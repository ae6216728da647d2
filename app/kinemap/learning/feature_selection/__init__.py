"""Selection of the few features whose projection separates classes."""
