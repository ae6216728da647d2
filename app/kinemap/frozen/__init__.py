"""What only the installers' frozen program needs."""
