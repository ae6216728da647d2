import pytest


@pytest.fixture
def colours(empty):
    return empty.features.colours


@pytest.fixture
def choose_file(monkeypatch):
    """Answer a module's file dialogs with a path."""

    def choose(module, path):
        for dialog in "file_to_open", "file_to_save":
            monkeypatch.setattr(module, dialog, lambda *_: path, raising=False)

    return choose
