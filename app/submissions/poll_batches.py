"""Answer the status polls that overlap with one set of queries. The more there are, the less each costs."""

import asyncio
from collections.abc import Callable, Collection
from typing import NamedTuple

import anyio
from sqlalchemy import select

from maskboard.app.accounts import credentials
from maskboard.app.accounts.models import CredentialKind, Organizer
from maskboard.app.kit.backend import Db
from maskboard.app.kit.logs import log
from maskboard.app.submissions import views
from maskboard.app.submissions.models import Status, Submission
from maskboard.app.submissions.schemas import SubmissionOut
from maskboard.app.submissions.visibility import sight
from maskboard.app.teams.models import Membership
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.sessions import Sessions

LARGEST_BATCH = 250


class Poll(NamedTuple):
    token: str
    public_id: str


class PollBatches:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._in_progress = 0
        self._waiting: list[tuple[Poll, asyncio.Future[SubmissionOut | None]]] = []
        self._task: asyncio.Task[None] | None = None
        # Batches have a thread and a connection of their own, so they never queue behind uploads.
        self._thread = anyio.CapacityLimiter(1)

    async def answer(self, poll: Poll, look_alone: Callable[[Db], SubmissionOut]) -> SubmissionOut:
        """`look_alone` serves a poll that has no company, and any that a batch leaves out."""
        self._in_progress += 1
        try:
            shared = await self._join(poll) if poll.token and self._in_progress > 1 else None
            return shared or await self._sessions.poll(look_alone)
        finally:
            self._in_progress -= 1

    def _join(self, poll: Poll) -> asyncio.Future[SubmissionOut | None]:
        answer: asyncio.Future[SubmissionOut | None] = asyncio.Future()
        self._waiting.append((poll, answer))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._serve())
        return answer

    async def _serve(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:LARGEST_BATCH], self._waiting[LARGEST_BATCH:]
            polls = {poll for poll, _ in batch}
            try:
                found = await anyio.to_thread.run_sync(self._read, polls, limiter=self._thread)
            except Exception:
                # Each request then runs its own queries, and reports its own error.
                log.exception("poll_batch_failed", polls=len(polls))
                found = {}
            for poll, answer in batch:
                if not answer.cancelled():
                    answer.set_result(found.get(poll))

    def _read(self, polls: Collection[Poll]) -> dict[Poll, SubmissionOut]:
        with self._sessions.backend.polling_session() as db:
            return answer_members(db, polls)


def answer_members(db: Db, polls: Collection[Poll]) -> dict[Poll, SubmissionOut]:
    """Answer only the common case: a plain member asks about their own team's submission.

    Organizers, drafts, refusals and long tables of scores are left out.
    """
    users = credentials.holders(db, CredentialKind.TOKEN, {poll.token for poll in polls})
    user_ids = [user.id for user in users.values() if not user.is_admin]
    organizes = select(Organizer.id).filter_by(
        user_id=Membership.user_id, challenge_id=Membership.challenge_id
    )
    plain_members = select(Membership.user_id, Membership.team_id).where(
        Membership.user_id.in_(user_ids), ~organizes.exists()
    )
    memberships = {(user_id, team_id) for user_id, team_id in db.execute(plain_members)}
    asked_for = views.submissions().where(Submission.public_id.in_({poll.public_id for poll in polls}))
    submissions = {submission.public_id: submission for submission in db.scalars(asked_for)}

    shown: dict[Poll, tuple[Submission, Viewer]] = {}
    for poll in polls:
        user, submission = users.get(poll.token), submissions.get(poll.public_id)
        if not (user and submission and (user.id, submission.team_id) in memberships):
            continue
        phase = submission.phase
        viewer = Viewer(phase.challenge, user, submission.team)
        has_table = submission.status == Status.FINISHED and sight(phase, viewer, submission.team_id).objects
        if phase.challenge.published and not has_table:
            shown[poll] = submission, viewer
    return dict(zip(shown, views.present_each(db, shown.values(), with_objects=True), strict=True))
