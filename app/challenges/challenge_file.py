"""The challenge file as YAML text: reading it, and writing a challenge back as one."""

from collections.abc import Mapping
from typing import Any

import yaml
from pydantic import ValidationError

from maskboard.app.challenges.content.spec import PageSettings
from maskboard.app.challenges.downloads.spec import FileSettings
from maskboard.app.challenges.models import Challenge, Phase, Track
from maskboard.app.challenges.phase_spec import PhaseSettings
from maskboard.app.challenges.spec import ChallengeSettings, ChallengeSpec, settings_of
from maskboard.app.challenges.track_spec import TrackSettings
from maskboard.app.kit.database import JsonObject
from maskboard.app.kit.errors import InvalidInput
from maskboard.scoring.contract.options import COMMON_OPTIONS
from maskboard.scoring.problems import safe_yaml

MAX_FILE_BYTES = safe_yaml.MAX_BYTES


def parse_challenge_file(content: bytes) -> ChallengeSpec:
    try:
        document = safe_yaml.load_yaml(content)
    except safe_yaml.UnreadableYaml as fault:
        raise InvalidInput(f"The challenge file {fault}.") from None
    if not isinstance(document, dict):
        raise InvalidInput("A challenge file holds the keys slug, title and tracks, one to a line.")
    try:
        return ChallengeSpec.model_validate(document)
    except ValidationError as error:
        faults = error.errors(include_input=False)[:50]
        raise InvalidInput.from_validation(_located(fault, document) for fault in faults) from None


def _located(fault: Mapping[str, Any], document: Any) -> JsonObject:
    """Say where a fault is, naming tracks and phases by slug instead of by pydantic's list index."""
    place = []
    for part in fault["loc"]:
        try:
            document = document[part]
        except (LookupError, TypeError):
            document = None
        slug = document.get("slug") if isinstance(part, int) and isinstance(document, dict) else None
        place.append(slug[:64] if isinstance(slug, str) else part)
    return {**fault, "loc": place}


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, style="|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def write_challenge_file(challenge: Challenge) -> str:
    return as_yaml(challenge_document(challenge))


def as_yaml(document: JsonObject) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def challenge_document(challenge: Challenge) -> JsonObject:
    """Every setting, defaults included. A truth, an image or a file is named only by its digest."""
    shared: list[JsonObject] = []
    tracks = [_track(track, shared) for track in challenge.tracks]
    return {
        "slug": challenge.slug,
        **settings_of(challenge, ChallengeSettings),
        "pages": [{"slug": page.slug} | settings_of(page, PageSettings) for page in challenge.pages],
        "images": {image.name: image.digest for image in challenge.images},
        "files": [
            {"path": hosted.name, **settings_of(hosted, FileSettings), "sha256": hosted.file.sha256}
            for hosted in challenge.files
        ],
        "tracks": tracks,
    }


def _track(track: Track, shared: list[JsonObject]) -> JsonObject:
    settings = settings_of(track, TrackSettings)
    # An option is written once, so that an edit cannot contradict a copy.
    for option in COMMON_OPTIONS:
        settings["options"].pop(option.name, None)
    return {"slug": track.slug} | settings | {"phases": [_phase(phase, shared) for phase in track.phases]}


def _phase(phase: Phase, shared: list[JsonObject]) -> JsonObject:
    truth: JsonObject = {"digest": None}
    if phase.truth:
        truth = {
            "digest": phase.truth.digest,
            "set": phase.truth.subset,
            "resolution": phase.truth.resolution,
        }
    truth["public"] = phase.truth_is_public
    if phase.attributes:
        if phase.attributes not in shared:
            shared.append(phase.attributes)
        truth["attributes"] = shared[shared.index(phase.attributes)]  # written once, then as an alias
    return {"slug": phase.slug} | settings_of(phase, PhaseSettings) | {"truth": truth}
