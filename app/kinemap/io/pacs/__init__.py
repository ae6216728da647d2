"""Talking to a PACS: test, search, retrieve and send, as jobs that can be cancelled."""
