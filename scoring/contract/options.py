"""Options: what an organizer or a researcher may choose about how a protocol scores."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

MAX_VALUE_LENGTH = 200


@dataclass(frozen=True)
class Option:
    """One choice that a protocol offers. Its value is text.

    `values` lists all that it may be, the default first, and may map each to the words that pages show.
    An option without them has a `default`, and a `check` that raises ValueError for a wrong value.
    Only other values are stored, so a protocol that changes a default must raise its `version`.
    """

    name: str
    help: str
    values: Sequence[str] | Mapping[str, str] = ()
    default: str = ""
    check: Callable[[str], object] | None = None

    def __post_init__(self) -> None:
        if not (self.name.isidentifier() and self.name.isascii()):
            raise ValueError(f"An option's name has only letters, digits and _, unlike {self.name!r}.")
        if isinstance(self.values, str) or not all(isinstance(v, str) for v in (self.default, *self.values)):
            raise TypeError(f"The option {self.name} needs text as its default, and a tuple of it as values.")
        object.__setattr__(self, "default", self.default or next(iter(self.values), ""))
        if fault := self.fault(self.default):
            raise ValueError(f"An option's default must be valid, but this one {fault}")

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").capitalize()

    @property
    def words(self) -> dict[str, str]:
        """What pages show for each of `values`."""
        return dict(self.values) if isinstance(self.values, Mapping) else {v: v for v in self.values}

    def fault(self, value: str) -> str:
        """Why this value is refused, as a sentence that lacks its subject. Empty for a valid one."""
        if len(value) > MAX_VALUE_LENGTH or not value.isprintable():
            return f"takes {self.name} as one line of at most {MAX_VALUE_LENGTH} characters."
        if self.values and value not in self.values:
            return f"takes {self.name}: {' or '.join(self.values)}, not {value or 'a blank'}."
        try:
            if self.check:
                self.check(value)
        except ValueError as error:
            return f"cannot take {self.name}: {value}. {error}"
        return ""


SCORED_FRAMES = Option(
    "scored_frames",
    "Whether a sequence's first and last annotated frames are scored too.",
    {"inner": "All but the first and last", "all": "All, the first and last too"},
)
OBJECTS = Option(
    "objects",
    "Where in the truth an object may first appear.",
    {"first-frame": "Those in the first frame", "any-frame": "Those that enter late too"},
)
# Each of these also has a track key, a flag and a keyword argument of its own.
COMMON_OPTIONS = (SCORED_FRAMES, OBJECTS)


def find_option(protocol_name: str, choices: Iterable[Option], name: str) -> Option:
    """One of a protocol's options. A common one that it does not offer has only its default."""
    offered = {option.name: option for option in choices}
    fixed = {option.name: Option(option.name, option.help, (option.default,)) for option in COMMON_OPTIONS}
    if option := offered.get(name) or fixed.get(name):
        return option
    has = ", ".join(offered) or "none"
    raise ValueError(f"The {protocol_name} protocol has no option {name[:64]!r}. It has {has}.")


def checked_options(
    protocol_name: str, choices: Sequence[Option], given: Mapping[str, object]
) -> dict[str, str]:
    """The given options that differ from their defaults. Raises ValueError for a wrong name or value."""
    texts = {name: str(value).strip() for name, value in given.items()}
    for name, text in texts.items():
        if fault := find_option(protocol_name, choices, name).fault(text):
            raise ValueError(f"The {protocol_name} protocol {fault}")
    # The order is the protocol's, so that equal options are always written alike.
    return {one.name: texts[one.name] for one in choices if texts.get(one.name, one.default) != one.default}


def merged_options(options: Mapping[str, object] | None, /, **common: str | None) -> dict[str, object]:
    """Add the options that came by a key or flag of their own. Raises ValueError if the two disagree."""
    merged = dict(options or {})
    for name, value in common.items():
        if value is not None and merged.setdefault(name, value) != value:
            raise ValueError(f"The option {name} is given twice, as {value} and as {merged[name]}. Keep one.")
    return merged
