"""YAML as a user means it. Values stay text until the model types them: YAML 1.1 reads 1:10 as 70 and `no` as false."""

from itertools import count
from typing import Any

import yaml

from synthdet.core.errors import SynthdetError

MAX_BYTES = 1_000_000
MAX_DEPTH = 16
MAX_VALUES = 100_000


def parse_yaml(text: str | bytes, origin: object) -> Any:
    """Dicts, lists, strings and None."""
    values = count()
    too_deep = SynthdetError(f"{origin} nests deeper than {MAX_DEPTH} levels or holds over {MAX_VALUES:,} values.")

    def plain(node: yaml.Node, depth: int) -> Any:
        if depth > MAX_DEPTH or next(values) > MAX_VALUES:
            raise too_deep
        if isinstance(node, yaml.SequenceNode):
            return [plain(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else node.value
        mapping = {}
        for key, value in node.value:
            where = f"{origin}, line {key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarNode):
                raise SynthdetError(f"{where}: a key must be a plain name.")
            if key.value in mapping:
                raise SynthdetError(f"{where}: `{key.value}` is given twice. Keep one.")
            # To YAML, an unquoted #1e90ff is a comment.
            if key.value in ("colour", "ink", "ground") and value.value == "":
                raise SynthdetError(f"{where}: `{key.value}` is empty. Put its value in quotes, such as '#1e90ff'.")
            mapping[key.value] = plain(value, depth + 1)
        return mapping

    if len(text) > MAX_BYTES:
        raise SynthdetError(f"{origin} is over {MAX_BYTES:,} bytes, too long for a settings file.")
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except RecursionError:
        raise too_deep from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SynthdetError(
            f"{origin}, line {line}: not valid YAML ({error.problem}). "
            "Write `key: value`, indent with spaces, and put Windows paths in single quotes."
        ) from None
    except (ValueError, OverflowError):
        raise SynthdetError(f"{origin} has a broken backslash escape. Put Windows paths in single quotes.") from None
    except yaml.YAMLError:
        raise SynthdetError(f"{origin} is not UTF-8 text. Save it as UTF-8.") from None
    return plain(root, 0) if root else None
