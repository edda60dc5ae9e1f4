"""What can be wrong with a protocol itself, and not with a submission or a truth."""


class UnusableProtocol(Exception):
    """An installed protocol breaks its contract. The message names its file."""


class MissingProtocol(ValueError):
    """No installed protocol has this name."""
