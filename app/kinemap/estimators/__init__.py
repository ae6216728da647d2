"""Thin scikit-learn wrappers. The application never imports them, as scikit-learn loads slowly."""
