"""Drawing of the PDF report."""
