"""Read YAML that a user wrote, within limits, and say plainly what is wrong with it."""

from collections.abc import Callable

import yaml

MAX_BYTES = 2**20
_MAX_EXPANDED = 4 * MAX_BYTES
_NODE_COST = 8
_ODD_SPACES = {"tabs": "\t", "no-break spaces": "\u00a0"}
_MERGE_TAG = "tag:yaml.org,2002:merge"
_PLAIN_TAGS = {_MERGE_TAG} | {f"tag:yaml.org,2002:{name}" for name in ("str", "null", "seq", "map")}
_TAG_OF_KIND = {
    yaml.ScalarNode: "tag:yaml.org,2002:str",
    yaml.SequenceNode: "tag:yaml.org,2002:seq",
    yaml.MappingNode: "tag:yaml.org,2002:map",
}


class UnreadableYaml(Exception):
    """The message has no subject and no full stop, so that the caller can name the file."""


class _PlainLoader(yaml.SafeLoader):
    """Leaves numbers, dates and booleans as text, so that `007` and `no` stay as they were written."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _PLAIN_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    # In these two places, PyYAML lets Python's own errors through, with no line number.

    def scan_yaml_directive_number(self, start_mark: yaml.Mark) -> int:
        try:
            return int(super().scan_yaml_directive_number(start_mark))
        except ValueError:
            raise _refused(start_mark, "the version after %YAML is far too long. Remove the line") from None

    def scan_flow_scalar(self, style: str) -> yaml.ScalarToken:
        start = self.get_mark()
        try:
            token: yaml.ScalarToken = super().scan_flow_scalar(style)
            # JSON writers spell an emoji as two \u escapes. This joins them, and fails on half a pair.
            token.value = token.value.encode("utf-16", "surrogatepass").decode("utf-16")
        except (ValueError, OverflowError):
            raise _refused(start, "a \\u or \\U escape names no character") from None
        return token


def load_yaml(content: bytes, *, text_only: bool = False) -> object:
    """Read YAML as dicts, lists, text and None. Raises UnreadableYaml.

    With `text_only`, even `null` is text, tags are ignored, and `<<` merges are refused.
    """
    return _load(content, text_only, lambda _root: None)


def load_foreign_yaml(content: bytes, on_repeat: Callable[[str, int], None]) -> object:
    """Read YAML that another program has accepted. Tags are ignored, and of a key that is
    given twice the last counts. `on_repeat` is told that key and its line.
    """
    return _load(content, False, lambda root: _forgive(root, set(), on_repeat))


def _forgive(node: yaml.Node, seen: set[yaml.Node], on_repeat: Callable[[str, int], None]) -> None:
    if node in seen:
        return
    seen.add(node)
    parts = [] if isinstance(node, yaml.ScalarNode) else node.value
    if node.tag not in _PLAIN_TAGS:
        node.tag = _TAG_OF_KIND[type(node)]
    if isinstance(node, yaml.MappingNode):
        pairs: dict[object, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            name = key.value if isinstance(key, yaml.ScalarNode) else key
            if name in pairs:
                on_repeat(str(name), key.start_mark.line + 1)
            pairs[name] = key, value
        node.value = list(pairs.values())
        parts = [part for pair in node.value for part in pair]
    for part in parts:
        _forgive(part, seen, on_repeat)


def _load(content: bytes, text_only: bool, prepare: Callable[[yaml.Node], None]) -> object:
    if len(content) > MAX_BYTES:
        raise UnreadableYaml(f"is larger than {MAX_BYTES // 2**20} MiB")
    try:
        root = yaml.compose(content, _PlainLoader)
        if root is None:
            return None
        prepare(root)
        _check_and_measure(root, {}, text_only)
        builder = yaml.constructor.BaseConstructor() if text_only else yaml.constructor.SafeConstructor()
        document: object = builder.construct_document(root)
    except yaml.reader.ReaderError as error:
        raise UnreadableYaml(
            f"is not UTF-8 text, or holds a control character (at {error.position}). Save it as plain UTF-8"
        ) from None
    except yaml.MarkedYAMLError as error:
        where = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = ", ".join(part[:200] for part in (error.context, error.problem) if part)
        unseen = [name for name, space in _ODD_SPACES.items() if space.encode() in content]
        hint = f". It holds {' and '.join(unseen)}, which YAML does not take for spaces" if unseen else ""
        raise UnreadableYaml(f"cannot be read{where}: {cause}{hint}") from None
    except RecursionError:
        raise UnreadableYaml("is nested too deeply") from None
    return document


def _check_and_measure(node: yaml.Node, sizes: dict[yaml.Node, int], text_only: bool) -> int:
    """The node's size with every alias written out. A few lines of aliases can expand to gigabytes."""
    if node not in sizes:
        sizes[node] = _MAX_EXPANDED  # A node that contains itself meets this size, and is refused.
        if node.tag not in _PLAIN_TAGS and not text_only:
            raise _refused(node.start_mark, "a value has a tag. Remove it, or quote text that starts with !")
        if isinstance(node, yaml.ScalarNode):
            inside = len(node.value)
        elif isinstance(node, yaml.MappingNode):
            _check_keys(node, text_only)
            inside = sum(_check_and_measure(part, sizes, text_only) for pair in node.value for part in pair)
        else:
            inside = sum(_check_and_measure(item, sizes, text_only) for item in node.value)
        sizes[node] = _NODE_COST + inside
        if sizes[node] > _MAX_EXPANDED:
            raise _refused(node.start_mark, "it is too large once its aliases are written out")
    return sizes[node]


def _check_keys(mapping: yaml.MappingNode, text_only: bool) -> None:
    seen = set()
    for key, _ in mapping.value:
        if text_only and key.tag == _MERGE_TAG:
            raise _refused(key.start_mark, "write the keys out instead of `<<`")
        if isinstance(key, yaml.ScalarNode):
            # A forgotten dash repeats a key, and would silently drop the list item before it.
            if key.value in seen:
                raise _refused(key.start_mark, f"the key {key.value[:80]!r} is given twice")
            seen.add(key.value)


def _refused(place: yaml.Mark, problem: str) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=place)
