"""What an edit does to a challenge, in words.

It compares the challenge's file before and after, so a new key needs no line here.
"""

import difflib
import json
from dataclasses import dataclass, field
from typing import Any

from maskboard.app.challenges.challenge_file import challenge_document
from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.database import JsonObject
from maskboard.app.submissions.visibility import is_revealed
from maskboard.scoring.problems.messages import plural

REMOVED, VISIBILITY, ADDED, CHANGED = "Removed", "Who sees what", "Added", "Other changes"
_VISIBILITY_KEYS = {"published", "board", "scores", "reveal_at", "detail", "decimals", "truth.public"}
_VISIBILITY_KEYS |= {"private_share", "private_sequences", "private_draw"}
_LONGEST_VALUE, _MOST_LINES = 100, 12

Snapshot = dict[tuple[str, str], JsonObject]  # flat settings, by kind and reference


@dataclass(frozen=True)
class Preview:
    consequences: list[str] = field(default_factory=list)  # which need confirming
    changes: dict[str, list[str]] = field(default_factory=dict)  # by heading, the weightiest first


def snapshot(challenge: Challenge) -> Snapshot:
    if challenge.id is None:
        return {}
    document = challenge_document(challenge)
    tracks = document.pop("tracks")
    pages, images = document.pop("pages"), document.pop("images")
    files, boards = document.pop("files"), document.pop("overall")
    own = {"published": challenge.published, "order": [track["slug"] for track in tracks]}
    own["page order"] = [page["slug"] for page in pages]
    found = {("challenge", challenge.slug): document | own}
    found |= {("page", f"{challenge.slug}/pages/{page['slug']}"): page for page in pages}
    found |= {("image", name): {"digest": digest} for name, digest in images.items()}
    found |= {("file", file["path"]): file for file in files}
    found |= {("overall board", board["slug"]): board for board in boards}
    for track, settings in zip(challenge.tracks, tracks, strict=True):
        phases = settings.pop("phases")
        order = {"order": [phase["slug"] for phase in phases]}
        found["track", f"{challenge.slug}/{track.slug}"] = settings | order
        for phase, keys in zip(track.phases, phases, strict=True):
            truth = {f"truth.{key}": value for key, value in keys.pop("truth").items()}
            board = {"board": "public" if is_revealed(phase) else "hidden"}
            found["phase", phase.reference] = board | keys | truth
    return found


def changes_since(before: Snapshot, challenge: Challenge) -> dict[str, list[str]]:
    after = snapshot(challenge)
    changes: dict[str, list[str]] = {REMOVED: [], VISIBILITY: [], ADDED: [], CHANGED: []}
    changes[REMOVED] += [f"The {kind} {name}" for kind, name in before if (kind, name) not in after]
    for (kind, name), new in after.items():
        if (old := before.get((kind, name))) is None:
            changes[ADDED].append(f"The {kind} {name}")
            shown = [f"{key} is {_spelled(new[key])}" for key in ("published", "board") if key in new]
            changes[VISIBILITY] += [f"{name}: {line}" for line in shown]
            continue
        for key in old | new:
            if _differs(key, old.get(key), new.get(key)):
                line = f"{name}: {key} {_difference(old.get(key), new.get(key))}"
                changes[VISIBILITY if key in _VISIBILITY_KEYS else CHANGED].append(line)
    return {heading: lines for heading, lines in changes.items() if lines}


def _differs(key: str, old: Any, new: Any) -> bool:
    if key in ("order", "page order"):  # a removal or an addition is reported as that
        return [slug for slug in old if slug in new] != [slug for slug in new if slug in old]
    return bool(old != new)


def _difference(old: object, new: object) -> str:
    was, now = _spelled(old), _spelled(new)
    if max(len(was), len(now)) <= _LONGEST_VALUE and "\n" not in was + now:
        return f"goes from {was} to {now}"
    edits = list(difflib.unified_diff(_lines(old), _lines(new), n=0))[2:]
    lines = [f"{line[0]} {line[1 : 3 * _LONGEST_VALUE]}" for line in edits if not line.startswith("@@")]
    more = [f"and {plural(len(lines) - _MOST_LINES, 'more line')}"] if lines[_MOST_LINES:] else []
    return "\n".join(["changes:", *lines[:_MOST_LINES], *more])


def _spelled(value: object) -> str:
    if value is None or value == "":
        return "blank"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _lines(value: object) -> list[str]:
    if value is None:
        return []
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=1)).splitlines()
