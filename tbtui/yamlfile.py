"""YAML files that users write, and the ones that ship with tbtui."""

from pathlib import Path
from typing import Any

import yaml

from tbtui import textfile
from tbtui.errors import UsageError, suggest

_BUNDLED = Path(__file__).parent / "bundled"
_LARGEST_BYTES = 512 * 1024
_MOST_NODES = 1_000_000
# So many characters of a text count as one more value.
_CHARACTERS_A_NODE = 64
_DEEPEST = 50


class Located(dict[str, Any]):
    """A mapping that knows the line of each key."""

    lines: dict[str, int]


class Text(str):
    """A string that knows its line."""

    line: int


def bundled(folder: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted((_BUNDLED / folder).glob("*.yaml"))}


def find(what: str, folder: str, noun: str) -> Path:
    """A bundled name wins over a file of that name, as in TransferBench."""
    path = bundled(folder).get(what, Path(what))
    if not path.is_file():
        raise UsageError(f"{what!r} is neither a bundled {noun} nor a file. {suggest(what, bundled(folder))}")
    return path


def load(path: Path) -> Any:
    """Numbers and dates stay text, since YAML 1.1 reads 010 as eight and 1:30 as ninety."""
    try:
        loader = _Loader(textfile.read(path, _LARGEST_BYTES, "a preset or a rule file"))
        root = loader.get_single_node()
        if root is None:
            return None
        _inspect(root, {})
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageError(f"{path}{line}: not valid YAML: {error.problem}.") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply, or an alias refers to itself.") from None
    except (yaml.YAMLError, KeyError, ValueError, OverflowError) as error:
        raise UsageError(f"{path} is not YAML in UTF-8: {' '.join(str(error).split())}.") from None


class _Loader(yaml.SafeLoader):
    _depth = 0

    def descend_resolver(self, current_node: Any, current_index: Any) -> None:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise _error(f"it is nested too deeply, beyond {_DEEPEST} levels", current_node)

    def ascend_resolver(self) -> None:
        self._depth -= 1

    def construct_located(self, node: yaml.MappingNode) -> Located:
        mapping = Located((str(key), value) for key, value in self.construct_mapping(node, deep=True).items())
        mapping.lines = {str(self.construct_object(key)): key.start_mark.line + 1 for key, _ in node.value}
        return mapping

    def construct_list(self, node: yaml.SequenceNode) -> list[Any]:
        items = self.construct_sequence(node, deep=True)
        for position, (item, child) in enumerate(zip(items, node.value, strict=True)):
            if isinstance(item, str):
                items[position] = text = Text(item)
                text.line = child.start_mark.line + 1
        return items


_Loader.add_constructor("tag:yaml.org,2002:seq", _Loader.construct_list)
_Loader.add_constructor("tag:yaml.org,2002:map", _Loader.construct_located)
for _tag in ("int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def _inspect(node: yaml.Node, sizes: dict[int, int]) -> int:
    """Refuses a key given twice, and aliases that multiply. Returns the size with aliases expanded."""
    if id(node) not in sizes:
        children = node.value if isinstance(node, yaml.SequenceNode) else []
        if isinstance(node, yaml.MappingNode):
            children = [part for pair in node.value for part in pair]
            seen = {"<<": 0}
            for key, _ in node.value:
                if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                    if key.value in seen:
                        raise _error(f"{key.value} is given twice, first on line {seen[key.value]}", key)
                    seen[key.value] = key.start_mark.line + 1
        # An escape can name half a character, which no file can hold: encoding refuses that.
        length = len(node.value.encode()) if isinstance(node, yaml.ScalarNode) else 0
        sizes[id(node)] = 1 + length // _CHARACTERS_A_NODE + sum(_inspect(child, sizes) for child in children)
        if sizes[id(node)] > _MOST_NODES:
            raise _error(f"its aliases expand to more than {_MOST_NODES:,} values", node)
    return sizes[id(node)]


def _error(problem: str, node: yaml.Node) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
