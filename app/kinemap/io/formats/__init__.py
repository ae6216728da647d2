"""The schemas of the files that Kinemap saves."""
