"""Read a protocol's options from the track's form.

Without JavaScript the form shows the fields of every protocol, so only the chosen one's are read.
"""

from collections.abc import Mapping

from maskboard.app.kit.errors import InvalidInput
from maskboard.scoring.protocols import PROTOCOLS


def option_fields(form: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """The `options` setting that a form sends, if it names a protocol. A blank field is the default."""
    if (protocol := PROTOCOLS.get(form.get("protocol", ""))) is None:
        return {}
    options, faults = {}, {}
    for option in protocol.choices:
        field = f"options.{protocol.name}.{option.name}"
        if value := form.get(field, "").strip():
            options[option.name] = value
            if fault := option.fault(value):
                faults[field] = f"The {protocol.name} protocol {fault}"
    if faults:
        raise InvalidInput("\n".join(faults.values()), fields=faults)
    return {"options": options}
