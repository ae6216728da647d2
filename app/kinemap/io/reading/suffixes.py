"""The suffixes of volume files, each with the module of `io.volumes` that reads it."""

FORMATS = {
    ".nii": "nifti",
    ".nii.gz": "nifti",
    ".hdr": "nifti",
    ".hdr.gz": "nifti",
    ".nrrd": "nrrd_header",
    ".nhdr": "nrrd_header",
    ".mha": "metaimage",
    ".mhd": "metaimage",
}
