"""Reading masks and placing them on an exam's grid."""
