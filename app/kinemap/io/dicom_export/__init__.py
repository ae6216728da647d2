"""Results as DICOM objects that belong to the study they came from."""
