"""What work on many exams needs: finding them, workers, and results that can be resumed."""
