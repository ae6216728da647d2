"""The whole self-test runs in each build of a bundle. These hold that it can fail."""

import json
import os

import pytest

from kinemap.cli import main, self_test
from kinemap.cli.self_test import reading, window
from kinemap.gui.offscreen import unseen_window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.io.filesystem.user_folders import user_folder
from kinemap.progress import single_step

_ANY_JOB = JobKind("any")


def test_a_failure_is_named_and_the_other_checks_go_on(monkeypatch, capsys):
    checks = {"Broken": lambda _: __import__("no_such_library"), "Volumes": reading.volumes}
    monkeypatch.setattr(self_test, "checks", lambda: checks)
    assert main(["self-test", "--json"]) == 1
    printed = capsys.readouterr()
    assert json.loads(printed.out)["checks"] == {"Broken": False, "Volumes": True}
    assert "no_such_library" in printed.err


def test_the_users_own_folders_are_left_alone(monkeypatch, capsys):
    home, used = os.environ["KINEMAP_HOME"], []
    monkeypatch.setattr(self_test, "checks", lambda: {"A": lambda _: used.append(user_folder("a"))})
    assert main(["self-test"]) == 0
    assert capsys.readouterr().out.endswith("All checks passed.\n")
    assert not used[0].exists()
    assert not used[0].is_relative_to(home)
    assert os.environ["KINEMAP_HOME"] == home


def test_a_highlight_that_is_not_drawn_fails(monkeypatch, tmp_path):
    monkeypatch.setattr(window, "HIGHLIGHT", "#123456")
    with pytest.raises(AssertionError, match="exactly its voxels"):
        window.main_job(tmp_path)


def test_an_error_in_a_job_fails():
    with unseen_window() as user:
        user.session.jobs.start(_ANY_JOB, single_step("Failing", lambda: 1 / 0), print)
        with pytest.raises(ZeroDivisionError):
            user.wait()


def test_a_message_to_the_user_fails():
    with unseen_window() as user:
        user.window.show_error("A library is missing.")
        with pytest.raises(AssertionError, match="A library is missing"):
            user.wait()
