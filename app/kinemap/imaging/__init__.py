"""DCE-MRI exams and their analysis: geometry, anatomy, curves, colours and lesions."""
