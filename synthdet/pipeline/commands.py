"""A call of one of the package's functions, as the command that it equals."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from synthdet.core.system.shell import command_line


def command_for(name: str, arguments: list[object], options: Mapping[str, Any]) -> str:
    flags = (word for key, value in options.items() for word in _words(key, value))
    return command_line(["synthdet", name, *map(str, arguments), *flags])


def _words(key: str, value: Any) -> Iterator[str]:
    flag = "--" + key.replace("_", "-")
    if key == "settings":
        for setting, each in value.items():
            yield from ("--set", f"{setting}={_setting_text(each)}")
    elif key == "arguments":
        yield from (f"{name}={each}" for name, each in value.items())
    elif value is True:
        yield flag
    elif key == "fonts" and isinstance(value, list | tuple):
        yield from (word for font in value for word in (flag, str(font)))
    elif isinstance(value, tuple):
        yield from (flag, ("x" if key == "size" else ":").join(map(str, value)))
    elif value is not False:
        yield from (flag, str(value))


def _setting_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
