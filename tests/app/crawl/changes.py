"""The changes that an organizer makes. Each takes the stage and a door, and returns the server's reply."""

import yaml

from tests.app.crawl import doors
from tests.app.crawl.crawling import CHALLENGE, PHASES, TRACK
from tests.app.crawl.doors import by_page, by_rest, by_settings_form
from tests.support.pictures import picture

FILE_DOORS = {
    "rest file": doors.file_by_rest,
    "page file": doors.file_by_page,
    "command": doors.file_by_command,
}


def set_phase(stage, door, phase, **keys):
    """Dates are given in hours from now."""
    keys = {name: stage.clock.at(value) if name.endswith("_at") else value for name, value in keys.items()}
    if door == "page":
        return by_settings_form(stage, PHASES[phase], **keys)
    if door == "rest":
        return by_rest(stage, "PATCH", f"{PHASES[phase]}/settings", json=keys)
    return _edit_file(stage, door, lambda document: _phase_in(document, phase).update(keys))


def leave_out(stage, door, phase, keys):
    return _edit_file(stage, door, lambda document: [_phase_in(document, phase).pop(key) for key in keys])


def apply_first_file(stage, door):
    return FILE_DOORS[door](stage, stage.first_file)


def set_track(stage, door, **keys):
    if door == "page":
        return by_settings_form(stage, TRACK, **keys)
    if door == "rest":
        return by_rest(stage, "PATCH", f"{TRACK}/settings", json=keys)
    return _edit_file(stage, door, lambda document: document["tracks"][0].update(keys))


def set_challenge(stage, door, **keys):
    if door == "page":
        return by_settings_form(stage, CHALLENGE, **keys)
    if door == "rest":
        return by_rest(stage, "PATCH", f"{CHALLENGE}/settings", json=keys)
    return _edit_file(stage, door, lambda document: document.update(keys))


def add_phase(stage, door, slug):
    new = {"slug": slug, "title": slug.title()}
    if door in FILE_DOORS:
        return _edit_file(stage, door, lambda file: file["tracks"][0]["phases"].append(new | {"truth": None}))
    return _post(stage, door, f"{TRACK}/phases", **new)


def put_question(stage, door, phase, question):
    asked = _questions(stage, phase)
    if door != "page":
        others = [other for other in asked if other["key"] != question["key"]]
        return set_phase(stage, door, phase, questions=[*others, question])
    edit = {"edit": question["key"]} if question["key"] in [other["key"] for other in asked] else {}
    fields = question | edit | {"choices": "\n".join(question.get("choices", []))}
    return by_page(stage, f"{PHASES[phase]}/questions", **fields)


def remove_question(stage, door, phase, key):
    if door == "page":
        return by_page(stage, f"{PHASES[phase]}/questions/remove", question=key)
    return set_phase(
        stage, door, phase, questions=[one for one in _questions(stage, phase) if one["key"] != key]
    )


def declare_truth(stage, door, phase, public):
    if door == "page":
        return by_page(stage, f"{PHASES[phase]}/truth/public", public=public)
    if door == "rest":
        return by_rest(stage, "PATCH", f"{PHASES[phase]}/truth", json={"public": public})
    return _edit_file(stage, door, lambda document: _phase_in(document, phase)["truth"].update(public=public))


def send_truth(stage, door, phase, version):
    return _upload(stage, door, f"{PHASES[phase]}/truth", "truth.zip", stage.truth(phase, version))


def press(stage, door, phase, button):
    return _post(stage, door, f"{PHASES.get(phase, CHALLENGE)}/{button}")


def send_image(stage, door, to, name, colour):
    return _upload(stage, door, f"{CHALLENGE}/{to}", name, picture(colour=colour))


def merge(stage, door, other):
    return _post(stage, door, f"{CHALLENGE}/teams/{stage.teams['member']}/merge", other=stage.teams[other])


def grant(stage, door, phase, extra_attempts, closes_at):
    path = f"{PHASES[phase]}/teams/{stage.teams['member']}/grant"
    granted = {"extra_attempts": extra_attempts, "closes_at": stage.clock.at(closes_at)}
    if door == "rest":
        return by_rest(stage, "PUT", path, json=granted)
    return by_page(stage, path, **granted | {"closes_at": (granted["closes_at"] or "")[:16]})


def _post(stage, door, path, **fields):
    return (
        by_page(stage, path, **fields)
        if door == "page"
        else by_rest(stage, "POST", path, json=fields or None)
    )


def _upload(stage, door, path, name, content):
    files = {"file": (name, content)}
    return by_page(stage, path, files=files) if door == "page" else by_rest(stage, "POST", path, files=files)


def _questions(stage, phase):
    return stage.organizer.get(f"{PHASES[phase]}/settings")["questions"]


def _edit_file(stage, door, edit):
    document = yaml.safe_load(stage.organizer.api.get(f"{CHALLENGE}/file").text)
    edit(document)
    return FILE_DOORS[door](stage, yaml.safe_dump(document))


def _phase_in(document, slug):
    return next(phase for phase in document["tracks"][0]["phases"] if phase["slug"] == slug)
