"""An author's likely slips, which would otherwise give a wrong score or an error that names no cause."""

from collections.abc import Iterator
from dataclasses import fields

import numpy as np

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import Column, Measure
from maskboard.scoring.contract.rules import Listing, MaskRules


def slips_of(protocol: Benchmark) -> Iterator[str]:
    """Each as the rest of a sentence that starts with the protocol's class. Take only the first."""
    kind = type(protocol)
    for name, part in (("columns", Column), ("measures", Measure)):
        parts = getattr(protocol, name)
        if not (isinstance(parts, tuple | list) and all(isinstance(one, part) for one in parts)):
            yield f"must give `{name}` as a tuple of {part.__name__}s. A tuple of one needs its comma."
    if not isinstance(protocol.ranked_by, Column):
        yield "must give `ranked_by` as a Column. Without it, the first column ranks."
    for name in ("global_scores", "figures", "is_mean"):
        if getattr(kind, name, None) is not getattr(Benchmark, name, None):
            yield f"defines `{name}`. Override `combine` instead, from which every figure comes."
    for group, rules in (("masks", MaskRules), ("listing", Listing)):
        for name in (field.name for field in fields(rules) if field.name in vars(kind)):
            yield f"sets `{name}`, which is unused. Write `{group} = replace(PARENT.{group}, {name}=...)`."
    yield from _of_measures(protocol)


def _of_measures(protocol: Benchmark) -> Iterator[str]:
    keys = [measure.key for measure in protocol.measures]
    for measure in protocol.measures:
        if keys.count(measure.key) > 1:
            yield f"has two measures with the key {measure.key!r}."
        if not isinstance(measure.column, str):
            yield f"must give the function of the measure {measure.key!r} by name, as `of_masks=`."

    # `measure` gives its scores by position, so one that is inherited fits only its own class's measures.
    owner = next(kind for kind in type(protocol).__mro__ if "measure" in vars(kind))
    needed = [measure.key for measure in protocol.measures if not measure.of_masks]
    given = [
        measure.key for measure in vars(owner).get("measures", protocol.measures) if not measure.of_masks
    ]
    if needed and needed != given:
        yield f"has no `of_masks` for {needed}, but its `measure` gives {given}, in that order."

    curves = {key: np.linspace(0.2, 0.8, 8) for key in keys}
    for column in protocol.kept_columns:
        try:
            value = column.of_frames and column.of_frames(curves)
        except KeyError as error:
            yield f"has a column {column.name!r} that reads {error}, but its measures' keys are {keys}."
        except Exception:  # These curves are made up, so a sound column may fail on them.
            continue
        else:
            if value is not None and np.ndim(value):
                yield f"has a column {column.name!r} that gives an array. It must give one number, or None."
