"""The window's messages never name a command's option."""

import ast
import re
from pathlib import Path

import kinemap

PACKAGE = Path(kinemap.__file__).parent
FOR_COMMANDS = {"Missing", "option_hint", "for_command"}
"""Where an error keeps the words that only a command adds."""


def texts(node):
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if not is_docstring and getattr(node, "name", "") not in FOR_COMMANDS:
        for child in ast.iter_child_nodes(node):
            yield from texts(child)


def test_no_text_that_can_reach_the_window_names_an_option():
    found = [
        f"{path.name}: {text}"
        for path in PACKAGE.rglob("*.py")
        if not {"api", "batch", "cli", "cohort", "frozen"} & set(path.relative_to(PACKAGE).parts)
        for text in texts(ast.parse(path.read_bytes()))
        if re.search(r"(^|[\s(])--[a-z]", text)
    ]
    assert not found
