"""A command's result, as text or JSON."""

import json
from collections.abc import Mapping


def show_result(result: Mapping[str, object], as_json: bool) -> None:
    if as_json:
        print(json.dumps(result, indent=2, allow_nan=False))
        return
    width = max(map(len, result))
    for name, value in result.items():
        for line, text in enumerate(_as_lines(value)):
            print(f"{'' if line else name:<{width}}  {text}")


def _as_lines(value: object) -> list[str]:
    if isinstance(value, list | tuple):
        parts = [line for item in value for line in _as_lines(item)]
        sentences = all(isinstance(item, str) for item in value)
        return parts if sentences else [", ".join(parts)]
    if isinstance(value, Mapping):
        return [f"{name}: {'; '.join(_as_lines(item))}" for name, item in value.items()]
    if isinstance(value, float):
        return [f"{value:.6g}"]
    return ["unknown" if value is None else str(value)]
