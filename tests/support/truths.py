"""Versions of the sample truth, and an organizer's uploads of them."""

import io
import zipfile

from tests.support.samples import PHASE


def rewritten(zip_path, change):
    """`change(name, data)` gives an entry's new data, or None to leave it out."""
    out = io.BytesIO()
    with zipfile.ZipFile(zip_path) as source, zipfile.ZipFile(out, "w") as copy:
        for entry in source.infolist():
            if (data := change(entry.filename, source.read(entry))) is not None:
                copy.writestr(entry, data)
    return out.getvalue()


def corrected(samples, seed=7):
    """The sample truth, with `samples.results(0.5, seed)` as its inner frames: so those become perfect."""
    with zipfile.ZipFile(samples.results(0.5, seed)) as results:
        masks = {_frame(name): results.read(name) for name in results.namelist()}

    def change(name, data):
        inner = "/Annotations/" in name and not name.endswith("00000.png")
        return masks[_frame(name)] if inner else data

    return rewritten(samples.truth(), change)


def without_a_sequence(samples):
    """A zip of the truth or of results loses its last sequence through the returned change."""
    last = samples.scene().videos[-1].name

    def change(name, data):
        if name.endswith(".txt"):
            return data.replace(f"{last}\n".encode(), b"")
        return None if f"{last}/" in name else data

    return change


def unlisted(samples, folder):
    """The sample truth with no split lists, which suits any protocol."""
    path = folder / "unlisted.zip"
    path.write_bytes(rewritten(samples.truth(), lambda name, data: None if name.endswith(".txt") else data))
    return path


def send_truth(person, content, phase=PHASE, *, params=None, **fields):
    files = {"file": ("truth.zip", content)}
    return person.api.post(f"{phase}/truth", files=files, data=fields, params=params)


def _frame(name):
    return tuple(name.split("/")[-2:])
