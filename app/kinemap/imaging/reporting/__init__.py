"""What a report holds: the entries of the reader, and the record that its forms are made from."""
