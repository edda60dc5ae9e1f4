import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from maskboard.app.kit.database import utcnow
from maskboard.app.kit.text import Input, Line, Name

_ADDRESS = re.compile(r"""[^\s@<>,;:"()\[\]\\]+@[^\s@<>,;:"()\[\]\\]+""")


def _one_address(email: str) -> str:
    if email and not _ADDRESS.fullmatch(email):
        raise ValueError("Give one address, as in name@example.org.")
    return email


def _still_to_come(moment: datetime) -> datetime:
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if not utcnow() < moment < utcnow() + timedelta(days=36_525):
        raise ValueError("Give a date in the future, and within a hundred years.")
    return moment.astimezone(UTC)


EndDate = Annotated[
    datetime,
    AfterValidator(_still_to_come),
    Field(description="When the token stops working. With no offset, it is in UTC."),
]
TypedCode = Annotated[str, StringConstraints(max_length=64)]
Password = Annotated[str, StringConstraints(max_length=1024)]
Email = Annotated[Line, Field(max_length=254), AfterValidator(_one_address)]
ProfileLine = Annotated[Line, Field(max_length=200)]


class Profile(Input):
    """What is left out stays as it is. An empty text clears it."""

    full_name: ProfileLine = ""
    affiliation: ProfileLine = ""


class AccountChanges(Profile):
    email: Email = ""


class Vouching(Input):
    email: Email = Field(description="The address that you checked. 409 if it is no longer the account's.")
    verified: bool = True


class LogIn(Input):
    name: Name
    password: Password


class NewProfile(Profile):
    email: Email = Field("", description="For reset links and announcements.")


class SignUp(NewProfile, LogIn):
    """A new account."""


class ApiLogIn(LogIn):
    code: TypedCode = Field(
        "", description="If the account has a second factor: its code, or a recovery code."
    )
    expires_at: EndDate | None = None


class Code(Input):
    code: TypedCode = ""


class Confirmation(Input):
    password: Password = Field("", description="Your current one.")


class NewPassword(Input):
    new_password: Password
    revoke_tokens: bool = Field(False, description="Sessions always end. This revokes the API tokens too.")


class PasswordChange(NewPassword):
    password: Password = Field("", description="The current one.")


class MailSettings(Input):
    email: Email = Field("", description="Empty for none.")
    notices: bool = Field(False, description="Mail me when a submission of mine ends.")
    verify: bool = Field(False, description="If the address is new, mail it a link that verifies it.")
    password: Password = Field(
        "", description="Reset links go to this address, so a change needs the password."
    )


class NewToken(Input):
    label: Name = "Token"
    expires_at: EndDate | None = None


class UserName(Input):
    name: Name


class Newcomer(NewProfile, UserName):
    """A new account, for someone whom single sign-on has vouched for."""


class Rights(Input):
    """What is left out stays as it is."""

    is_admin: bool | None = None
    may_create_challenges: bool | None = None
    is_disabled: bool | None = None


class UserOut(BaseModel, from_attributes=True):
    name: str
    is_admin: bool
    may_create_challenges: bool


class AccountOut(UserOut):
    id: int
    full_name: str
    affiliation: str
    email: str | None
    email_verified: bool
    notices: bool = Field(validation_alias="wants_notices")
    is_disabled: bool
    created_at: datetime


class SeenByOrganizersOut(BaseModel, from_attributes=True):
    name: str
    full_name: str
    affiliation: str
    email: str | None = Field(validation_alias="email_for_organizers")


class CredentialOut(BaseModel, from_attributes=True):
    id: int
    label: str = Field(description="A token's label, or the address that a session began from.")
    created_at: datetime
    expires_at: datetime | None


class TokenOut(BaseModel):
    token: str = Field(description="Shown this once.")
    expires_at: datetime | None


class ResetLinkOut(BaseModel):
    url: str = Field(description="Works once, for 24 hours.")


class IdentityOut(BaseModel, from_attributes=True):
    id: int
    issuer: str
    subject: str = Field(description="The provider's own id for you.")
    created_at: datetime
