"""Argon2 hashes, and what makes a password acceptable."""

import threading
import unicodedata
from collections.abc import AsyncIterator
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from fastapi import Depends, Request
from zxcvbn import zxcvbn

from maskboard.app.kit.errors import InvalidInput
from maskboard.app.web.limiter import FairLimiter
from maskboard.app.web.urls import client_address

SHORTEST = 8

_hasher = PasswordHasher()
_at_once = threading.Semaphore(2)  # each hash takes 64 MB
_estimating = threading.Lock()  # zxcvbn keeps the user's words in a global


def hash_password(password: str, field: str = "password") -> str:
    if len(password) < SHORTEST:
        raise InvalidInput.at(field, f"Use at least {SHORTEST} characters.")
    with _at_once:
        return _hasher.hash(_typed_anywhere(password))


def require_hard_to_guess(password: str, name: str, field: str) -> None:
    """Refuse what would fall within a million guesses: common passwords, patterns and the user's name."""
    if len(password) >= SHORTEST:
        with _estimating:
            strength = zxcvbn(password[:72], [name, "maskboard", "davis"])["score"]
        if strength < 2:
            raise InvalidInput.at(field, "That password is easy to guess. A few unrelated words work well.")


def matches(password_hash: str | None, password: str) -> bool:
    """Check a password. With no hash it takes as long, so timing does not reveal who has an account."""
    with _at_once:
        try:
            _hasher.verify(password_hash or _decoy(), _typed_anywhere(password))
        except (VerificationError, InvalidHashError):
            return False
    return password_hash is not None


def _typed_anywhere(password: str) -> str:
    """Normalize the password, because keyboards encode the same accented letter in different ways."""
    return unicodedata.normalize("NFC", password)


@cache
def _decoy() -> str:
    return _hasher.hash("")


# A lab or a lecture hall signs up from one address.
WAITING_PER_ADDRESS = 128


def password_limiter() -> FairLimiter:
    return FairLimiter(at_once=2, waiting_per_sender=WAITING_PER_ADDRESS)


async def _wait_for_slot(request: Request) -> AsyncIterator[None]:
    limiter: FairLimiter = request.app.state.password_limiter
    address = client_address(request)
    with limiter.admit(address):
        async with limiter.slot(address):
            yield


# The `dependencies` of every route that checks or sets a password. They run before a connection is taken.
HASHES_PASSWORD = (Depends(_wait_for_slot, scope="function"),)
