"""What scoring shows of a truth, for whoever holds it. None of this may reach a team."""

from collections import defaultdict
from itertools import compress

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.options import OBJECTS
from maskboard.scoring.contract.rules import Disclosure, MaskKind
from maskboard.scoring.contract.targets import SequenceFacts
from maskboard.scoring.masks.frames import values_in
from maskboard.scoring.problems.findings import Finding
from maskboard.scoring.problems.messages import Report, listed
from maskboard.scoring.truth.prepared import ObjectsShown
from maskboard.scoring.truth.reading import Truth

_ABSENT_ADVICE = "It still counts as an object, and scores 1 wherever it is rightly left out."


def warning_advice(protocol: Benchmark) -> dict[str, str]:
    late = "Objects are counted in the first frame, as in the official code, so it is not scored."
    if OBJECTS in protocol.choices:
        late += " To score it, use `--objects any-frame`, or `objects: any-frame` on a track."
    return {"late_object": late, "absent_object": _ABSENT_ADVICE}


class ObjectCensus:
    """Counts the true objects in the batches that are scored."""

    def __init__(self, truth: Truth) -> None:
        self._truth, protocol = truth, truth.protocol
        self._of_ids = protocol.masks.true is MaskKind.IDS
        self._from_first_frame = (
            protocol.masks.disclosure is not Disclosure.TARGETS and protocol.option("objects") != "any-frame"
        )
        self._seen = defaultdict[str, set[int]](set)
        self._late: set[tuple[str, int]] = set()

    def count(self, sequence: SequenceFacts, true: ObjectsShown) -> None:
        if self._of_ids:
            present = compress(sequence.ids, true.present)
            self._seen[sequence.name].update(present)
            if self._from_first_frame and true.highest_id > max(sequence.ids):
                self._late.add((sequence.name, true.highest_id))

    def late_objects(self) -> list[Finding]:
        report = Report(warning_advice(self._truth.protocol))
        for name, object_id in sorted(self._late):
            report.add("late_object", name, f"id {object_id} of the truth appears only after the first frame")
        return report.findings()

    def absent_objects(self) -> list[Finding]:
        report = Report(warning_advice(self._truth.protocol))
        for name, sequence in self._truth.sequences.items() if self._of_ids else ():
            if self._from_first_frame and sequence.objects == 1:
                continue  # The first frame's highest id gave the count, so that object is in it.
            if self._from_first_frame:
                present = values_in(self._truth.read_mask(name, sequence.frames[0]))
                where = "not in the truth's first frame"
            else:
                present, where = frozenset(self._seen[name]), "in no scored frame of the truth"
            if absent := [str(k) for k in sequence.ids if k not in present]:
                report.add("absent_object", name, f"id {listed(absent)} is {where}")
        return report.findings()
