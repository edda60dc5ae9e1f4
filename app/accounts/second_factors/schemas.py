from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from maskboard.app.accounts.schemas import Confirmation, TypedCode

AppSecret = Annotated[str, StringConstraints(pattern=r"^[A-Z2-7]{32}$")]


class NewApp(Confirmation):
    secret: AppSecret = Field(description="The one that the app was given.")
    code: TypedCode = Field(description="What the new app shows now.")
    current_code: TypedCode = Field("", description="To replace an app: its code, or a recovery code.")


class BothFactors(Confirmation):
    code: TypedCode = Field(description="From the app, or a recovery code.")


class AppSecretOut(BaseModel):
    secret: str = Field(description="In base 32.")
    uri: str = Field(description="The `otpauth:` address that a QR code holds.")


class SecondFactorOut(BaseModel):
    enabled: bool
    required: bool = Field(description="You are an admin or an organizer, and this server requires one.")
    recovery_codes_left: int


class RecoveryCodesOut(BaseModel):
    recovery_codes: list[str] = Field(description="Shown this once. Each works once.")
