"""Settings, from MASKBOARD_* environment variables. docs/deployment.md explains each."""

from dataclasses import fields
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from pydantic import Field, PositiveFloat, PositiveInt, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from maskboard.scoring.problems.limits import Limits


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="MASKBOARD_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    data_dir: Path = Path("maskboard-data")
    database_url: str | None = None
    broker_url: str | None = None
    storage_url: str | None = None

    public_url: str | None = Field(None, pattern=r"^https?://[^/\s]+/?$")
    trusted_proxies: str = "127.0.0.1,::1"
    smtp_url: str | None = Field(None, pattern=r"^smtp(s|\+starttls)?://")
    mail_from: str | None = None
    metrics_token: str | None = None
    privacy_notice: str | None = None
    contact: str | None = None

    password_signup: bool = True
    require_second_factor: bool = False
    oidc_issuer: str | None = None
    oidc_client_id: str | None = Field(None, validate_default=True)
    oidc_client_secret: str | None = None
    oidc_name: str | None = None

    lease_seconds: float = Field(30, gt=0, le=60)
    scoring_seconds: PositiveFloat = 900
    scoring_memory_bytes: PositiveInt = 2 * 2**30
    scoring_threads: PositiveInt | None = None
    cache_bytes: PositiveInt = 10 * 2**30

    max_upload_bytes: PositiveInt = Limits.max_upload_bytes
    max_entries: PositiveInt = Limits.max_entries
    max_unpacked_bytes: PositiveInt = Limits.max_unpacked_bytes
    max_frame_bytes: PositiveInt = Limits.max_frame_bytes
    max_frame_pixels: PositiveInt = Limits.max_frame_pixels
    max_truth_bytes: PositiveInt = 16 * 2**30
    max_report_bytes: PositiveInt = 20 * 2**20
    team_storage_bytes: PositiveInt = 256 * 2**30
    upload_idle_seconds: PositiveFloat = 60
    upload_expiry_seconds: float = Field(24 * 3600, gt=0, le=365 * 24 * 3600)
    uploads_per_user: PositiveInt = 16
    max_method_length: PositiveInt = 100
    max_description_length: PositiveInt = 2000

    login_failures_per_account: PositiveInt = 10
    login_failures_per_address: PositiveInt = 300
    signups_per_address: PositiveInt = 100
    invalid_uploads_per_team: PositiveInt = 30
    overruns_per_team: PositiveInt = 3

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().resolve()

    @field_validator("database_url")
    @classmethod
    def _known_database(cls, url: str | None) -> str | None:
        try:
            if url is None or make_url(url).get_backend_name() in ("postgres", "postgresql", "sqlite"):
                return url
        except ArgumentError:
            pass
        raise ValueError("expected postgresql://user:password@host/name or sqlite:///file")

    @field_validator("broker_url")
    @classmethod
    def _known_certificate_check(cls, url: str | None) -> str | None:
        # Celery takes any word that it does not know for "none".
        known = {"required", "optional", "none", "CERT_REQUIRED", "CERT_OPTIONAL", "CERT_NONE"}
        if not known.issuperset(parse_qs(urlsplit(url or "").query).get("ssl_cert_reqs", [])):
            raise ValueError("ssl_cert_reqs must be required, optional or none")
        return url

    @field_validator("public_url")
    @classmethod
    def _no_trailing_slash(cls, url: str | None) -> str | None:
        return url and url.rstrip("/")

    @field_validator("smtp_url")
    @classmethod
    def _mail_can_link_here(cls, url: str | None, info: ValidationInfo) -> str | None:
        # A link built from a request's Host header could lead anywhere.
        if url and not info.data.get("public_url"):
            raise ValueError("mails hold links, so set MASKBOARD_PUBLIC_URL too")
        return url

    @field_validator("smtp_url")
    @classmethod
    def _password_is_encoded(cls, url: str | None) -> str | None:
        # Otherwise the user would be taken for the host, and the password's start for its port.
        if url and url.count("@") != urlsplit(url).netloc.count("@"):
            raise ValueError("percent-encode the user and password: / is %2F, ? is %3F and # is %23")
        return url

    @field_validator("oidc_issuer")
    @classmethod
    def _issuer_is_secure(cls, issuer: str | None) -> str | None:
        if issuer is None:
            return None
        url = urlsplit(issuer)
        schemes = ("https", "http") if url.hostname in ("localhost", "127.0.0.1", "::1") else ("https",)
        if url.scheme not in schemes or not url.hostname:
            raise ValueError("expected an address that starts with https://")
        if "/.well-known/" in url.path:
            raise ValueError("give the issuer itself, without /.well-known/ and what follows")
        return issuer

    @field_validator("oidc_client_id")
    @classmethod
    def _client_has_an_issuer(cls, client_id: str | None, info: ValidationInfo) -> str | None:
        if "oidc_issuer" in info.data and bool(info.data["oidc_issuer"]) != bool(client_id):
            raise ValueError("single sign-on needs both this and MASKBOARD_OIDC_ISSUER")
        return client_id

    @property
    def sign_on_name(self) -> str:
        return self.oidc_name or "single sign-on"

    @property
    def database(self) -> URL:
        if self.database_url is None:
            return URL.create("sqlite", database=str(self.data_dir / "maskboard.db"))
        url = make_url(self.database_url)
        return url.set(drivername="postgresql+psycopg") if url.drivername.startswith("postgres") else url

    @property
    def broker(self) -> str:
        return self.broker_url or f"sqla+sqlite:///{self.broker_file}"

    @property
    def broker_file(self) -> Path:
        return self.data_dir / "broker.db"

    @property
    def scratch_dir(self) -> Path:
        return self.data_dir / "tmp"

    @property
    def cache_dir(self) -> Path:
        return self.data_dir / "cache"

    @property
    def limits(self) -> Limits:
        return Limits(**self.model_dump(include={limit.name for limit in fields(Limits)}))
