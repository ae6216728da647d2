"""The rules that make series into exams and time them, for DICOM files and their side-cars."""
