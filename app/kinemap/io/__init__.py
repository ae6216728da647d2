"""Files and PACS, in and out."""
