"""Changes to the files that a challenge hosts."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from fastapi import Request
from sqlalchemy import ColumnElement, select

from maskboard.app.accounts.models import User
from maskboard.app.accounts.uploads import ReceivedFile, receive_file
from maskboard.app.audit.service import audit
from maskboard.app.challenges.access import find_challenge, get_file
from maskboard.app.challenges.downloads.models import HostedFile
from maskboard.app.challenges.downloads.spec import MAX_FILES, FileSettings, FileSpec
from maskboard.app.challenges.hosted_masks import read_truths_ahead
from maskboard.app.challenges.models import Challenge
from maskboard.app.challenges.schemas import FileOut
from maskboard.app.challenges.spec import ChallengeSpec
from maskboard.app.kit import files
from maskboard.app.kit.backend import Db
from maskboard.app.kit.cache import local_copy
from maskboard.app.kit.errors import Conflict, InvalidInput
from maskboard.app.kit.files import StoredFile
from maskboard.app.organizing.changes import editing
from maskboard.app.organizing.content.files import named_path
from maskboard.app.organizing.disclosure.comparing import name_settings
from maskboard.app.organizing.forms import Changes, settings_after, validated
from maskboard.app.submissions import resumable
from maskboard.app.submissions.models import ResumableUpload
from maskboard.app.submissions.receiving import joining
from maskboard.app.teams.viewers import organizer_of
from maskboard.app.web.pages import parse_form
from maskboard.app.web.paths import API
from maskboard.app.web.sessions import sessions
from maskboard.scoring.truth.fingerprints import fingerprints_in


class FileChanges(Changes, FileSettings):
    pass


@dataclass(frozen=True)
class Content:
    """A file that is in the store, and stays only if an edit takes it."""

    file: StoredFile
    fingerprints: bytes


async def upload(request: Request, slug: str) -> FileOut:
    def permitted(db: Db, user: User) -> Challenge:
        return organizer_of(db, user, slug).challenge

    def find(db: Db, user: User, upload_id: str) -> ResumableUpload:
        return resumable.get_upload(db, permitted(db, user), user, upload_id)

    def store(db: Db, user: User, sent: ReceivedFile) -> FileOut:
        challenge, given = permitted(db, user), parse_form(FileChanges, sent.fields)
        name = validated(FileSpec, {"path": sent.name}).name
        if request.url.path.startswith(API):  # In a browser, two files often share a name by accident.
            name_settings(db, "file")
        with _storing(db, challenge, name, sent.content) as content, editing(db, challenge):
            hosted = _put(db, user, challenge, name, given, content)
        return FileOut.of(challenge, hosted)

    most = sessions(request).backend.settings.max_truth_bytes
    return await receive_file(request, most, permitted, store, joining(find, most, store))


def change(db: Db, actor: User, challenge: Challenge, name: str, changes: FileChanges) -> HostedFile:
    with editing(db, challenge, *changes.model_fields_set):
        db.refresh(hosted := get_file(challenge, name))  # It may have been read before the lock.
        return _put(db, actor, challenge, hosted.name, changes, None)


def remove(db: Db, actor: User | None, challenge: Challenge, name: str) -> None:
    with editing(db, challenge, "file"):
        hosted = get_file(challenge, name)
        audit(db, actor, challenge, "file.removed", hosted.name, sha256=hosted.file.sha256)
        files.remove(hosted.file)
        challenge.files.remove(hosted)


@contextmanager
def staging(
    db: Db, spec: ChallengeSpec, folder: Path | None, *conditions: ColumnElement[bool]
) -> Iterator[Mapping[str, Content]]:
    """Store the new files that a challenge file lists, and yield them by name.

    Paths are opened only with a `folder`. A hash is looked for in the challenges that meet the conditions.
    """
    challenge, staged = find_challenge(db, spec.slug), {}
    held = {hosted.name: hosted.file for hosted in challenge.files} if challenge else {}
    with ExitStack() as stack:
        for listed in spec.files:
            if path := _source(db, listed, folder, conditions):
                with path.open("rb") as source:
                    sha256, own = hashlib.file_digest(source, "sha256").hexdigest(), held.get(listed.name)
                    if listed.sha256 not in (None, sha256):
                        raise InvalidInput(f"{path} has another SHA-256 than the file gives, {sha256}.")
                    if not own or own.removed_at or own.sha256 != sha256:
                        staged[listed.name] = stack.enter_context(
                            _storing(db, challenge, listed.name, source)
                        )
        yield staged


def _source(
    db: Db, listed: FileSpec, folder: Path | None, conditions: Sequence[ColumnElement[bool]]
) -> Path | None:
    if folder and (path := named_path(folder, listed.path)).is_file():
        return path
    held = select(StoredFile).select_from(HostedFile).join(HostedFile.file).join(Challenge)
    same = held.where(StoredFile.sha256 == listed.sha256, StoredFile.removed_at.is_(None), *conditions)
    if file := db.scalar(same.limit(1)):
        return local_copy(db.backend, file)
    if folder:
        raise InvalidInput(
            f"{named_path(folder, listed.path)} is no file, so it cannot be hosted. "
            "A path is absolute, or relative to the challenge file. Zip a folder first."
        )
    return None


def apply_files(
    db: Db, actor: User | None, challenge: Challenge, specs: Sequence[FileSpec], staged: Mapping[str, Content]
) -> None:
    """Make the hosted files match those of a challenge file. Call it inside `editing`."""
    listed = {spec.name: spec for spec in specs}
    for hosted in [hosted for hosted in challenge.files if hosted.name not in listed]:
        remove(db, actor, challenge, hosted.name)
    for name, spec in listed.items():
        if name in staged or challenge.file(name):  # One whose path was not opened keeps its content.
            _put(db, actor, challenge, name, spec, staged.get(name))


@contextmanager
def _storing(db: Db, challenge: Challenge | None, name: str, source: IO[bytes]) -> Iterator[Content]:
    db.commit()  # Reading gigabytes should hold no transaction open.
    source.seek(0)
    fingerprints = b"".join(set(fingerprints_in(name, source)))
    if challenge and fingerprints:
        read_truths_ahead(db, challenge)
    with files.storing(db, "downloads", source, suffix="") as file:
        yield Content(file, fingerprints)


def _put(
    db: Db, actor: User | None, challenge: Challenge, name: str, given: FileSettings, content: Content | None
) -> HostedFile:
    if (hosted := challenge.file(name)) is None:
        if len(challenge.files) >= MAX_FILES:
            raise Conflict(f"A challenge hosts at most {MAX_FILES} files. Remove one, or zip some together.")
        hosted = HostedFile(name=name, title=name, audience=FileSettings().audience)
    old, settings = (hosted.title, hosted.audience), settings_after(hosted, FileSettings, given)
    hosted.title, hosted.audience = settings["title"] or name, settings["audience"]
    if content:
        files.keep(db, content.file)
        if hosted.id is None:
            challenge.files.append(hosted)
        else:
            files.remove(hosted.file)
        hosted.file, hosted.fingerprints = content.file, content.fingerprints
    if content or old != (hosted.title, hosted.audience):
        action = "file.uploaded" if content else "file.changed"
        about = {"title": hosted.title, "audience": hosted.audience, "sha256": hosted.file.sha256}
        audit(db, actor, challenge, action, name, **about)
    return hosted
