"""What every table holds about a person. Erasure and the export work from this list alone.

A test fails until a new table, or a new column that refers to a user, is listed here.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from sqlalchemy import ColumnElement, true
from sqlalchemy.orm import InstrumentedAttribute

from maskboard.app.accounts.models import Credential, Mail, Organizer, RecoveryCode, SecondFactor
from maskboard.app.accounts.schemas import Profile
from maskboard.app.accounts.sign_on.models import Identity, ProviderVisit
from maskboard.app.audit.models import AuditEvent, AuditName
from maskboard.app.challenges.content.models import ChallengePage
from maskboard.app.challenges.models import Challenge, Phase, Track
from maskboard.app.interactive.models import Session
from maskboard.app.kit.database import Base
from maskboard.app.organizing.announcements.models import Announcement, Delivery, Subscription
from maskboard.app.submissions.models import Evaluation, PastImport, ResumableUpload, Submission, TeamReport
from maskboard.app.teams.models import Membership, Team, TermsAcceptance


class Fate(Enum):
    DELETED = auto()
    KEPT_WITHOUT_THE_USER = auto()


@dataclass(frozen=True)
class UserLink:
    """A column that refers to a user, what becomes of its rows, and which of their columns the user gets."""

    column: InstrumentedAttribute[Any]
    fate: Fate
    exported: str  # Never list a secret or a score.


@dataclass(frozen=True)
class FreeText:
    """Columns in which someone else may have typed a person's name. Only `--everywhere` searches them."""

    model: type[Base]
    columns: str
    spared: str = ""  # In JSON, the keys whose values programs read, and which must not change.
    only: ColumnElement[bool] = field(default_factory=true)


ACCOUNT_EXPORTED = (
    f"id name {' '.join(Profile.model_fields)} email email_verified_at email_is_private wants_notices "
    "is_admin may_create_challenges is_disabled created_at"
)
ACCOUNT_WITHHELD = "name_key password_hash"

USER_LINKS = (
    UserLink(Credential.user_id, Fate.DELETED, "kind label created_at expires_at"),
    UserLink(Mail.user_id, Fate.DELETED, "recipient subject send_after"),  # A body can hold a reset link.
    UserLink(SecondFactor.user_id, Fate.DELETED, "created_at"),
    UserLink(RecoveryCode.user_id, Fate.DELETED, "id"),
    UserLink(Identity.user_id, Fate.DELETED, "issuer subject created_at"),
    UserLink(ProviderVisit.user_id, Fate.DELETED, "expires_at"),
    UserLink(Organizer.user_id, Fate.DELETED, "challenge_id"),
    UserLink(Membership.user_id, Fate.DELETED, "challenge_id team_id"),
    UserLink(TermsAcceptance.user_id, Fate.DELETED, "challenge_id accepted_at"),
    UserLink(ResumableUpload.user_id, Fate.DELETED, "phase_id length received raw_metadata expires_at"),
    UserLink(
        Submission.user_id,
        Fate.KEPT_WITHOUT_THE_USER,
        "public_id phase_id team_id status created_at filename method description paper_url code_url answers "
        "listed chosen disqualified_reason",
    ),
    UserLink(Session.user_id, Fate.KEPT_WITHOUT_THE_USER, "phase_id key state about created_at"),
    UserLink(TeamReport.user_id, Fate.DELETED, "phase_id team_id created_at"),
    UserLink(Subscription.user_id, Fate.DELETED, "challenge_id subscribed"),
    UserLink(Delivery.user_id, Fate.DELETED, "announcement_id state"),
    UserLink(AuditName.owner_id, Fate.KEPT_WITHOUT_THE_USER, "name team_id"),
)

FREE_TEXTS = (
    FreeText(Team, "name disqualified_reason"),
    FreeText(Submission, "filename method description paper_url code_url answers disqualified_reason"),
    FreeText(Evaluation, "problems notes error", spared="code"),
    FreeText(Session, "about"),
    FreeText(Mail, "body"),
    FreeText(PastImport, "entries", spared="date"),
    FreeText(Challenge, "title description data rules terms"),
    FreeText(ChallengePage, "title text"),
    FreeText(Announcement, "title text"),
    FreeText(Track, "title"),
    FreeText(Phase, "title questions", spared="key type"),
    FreeText(AuditName, "name", only=AuditName.is_team.is_(True)),  # Another account keeps its name.
    FreeText(AuditEvent, "details", spared="scope phase approval digest sha256 kind submission to order"),
)

# These tables hold nothing that names a person, for the reasons given.
IMPERSONAL = {
    "decisions, by id": "participations reviews",
    "scores and times": "interactive_starts interactive_turns derivations derived_parts",
    "random keys and hashes of files": "files upload_parts",
    "about the challenge or the server": "truths workers challenge_images hosted_files",
    "hashed or sealed, gone within a day, and in no backup": "rate_counters form_receipts",
}
