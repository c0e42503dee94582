"""The server's settings: from the environment, then `.env`, then a YAML file."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, AnyHttpUrl, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from crewmind.core.errors import CannotStart
from crewmind.core.home import default_folder

DEFAULT_MODEL = "all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_NLI_MODEL = "cross-encoder/nli-deberta-v3-base"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
DEFAULT_CROSS_ENCODERS = (DEFAULT_NLI_MODEL, DEFAULT_RERANKER)
DEFAULT_TOKENIZER = "openai-community/gpt2"
PROVIDER_PREFIX = "provider:"
WITH_PREFIXES = " (with prefixes)"
"""Ends the name that a database records for a provider's embedder, if its texts are given prefixes."""

Size = Annotated[str, Field(pattern=r"^\d+[mg]$")]


def _cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "crewmind"


class Settings(BaseSettings):
    """docs/operating/settings.md describes each."""

    # A `.env` file is often shared with other programs, so names that are not ours are passed over.
    model_config = SettingsConfigDict(
        env_prefix="CREWMIND_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
    )

    home: Path = Field(default_factory=default_folder)
    cache: Path = Field(default_factory=_cache)
    config: Path | None = None
    host: str = "127.0.0.1"
    port: int = Field(8765, ge=0, le=65535)
    base_path: Annotated[
        str, Field(pattern=r"^(/[\w~-][\w.~-]*)*/?$"), AfterValidator(lambda path: path.rstrip("/"))
    ] = ""
    allowed_origins: list[Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9+.-]*://[^/\s*]+/?$")]] = []

    neo4j_uri: str | None = Field(None, pattern=r"^(bolt|neo4j)(\+s|\+ssc)?://")
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr | None = None
    neo4j_database: str = "neo4j"
    neo4j_heap: Size = "1g"
    neo4j_page_cache: Size = "384m"

    audit_key: SecretStr | None = Field(None, min_length=32)
    object_store: str | None = None
    object_store_options: dict[str, Any] = Field({}, repr=False)

    embedding_model: str = DEFAULT_MODEL
    nli_model: str = DEFAULT_NLI_MODEL
    reranker_model: str = DEFAULT_RERANKER
    tokenizer: str = DEFAULT_TOKENIZER

    provider: Literal["openai", "azure"] = "openai"
    provider_url: AnyHttpUrl | None = None
    provider_key: SecretStr | None = None
    provider_api_version: str | None = None
    provider_timeout_seconds: float = Field(60, gt=0)
    provider_batch_size: int = Field(32, ge=10, le=2048)  # An embedder is probed with ten texts.
    llm_model: str | None = None

    workers: int = Field(1, ge=1, le=256)
    resident_megabytes: float = Field(192, ge=0)
    rate_limit: float | None = Field(None, gt=0)
    log_level: Literal["info", "warning", "error"] = "warning"
    metrics_token: SecretStr | None = Field(None, min_length=16)
    otlp_endpoint: AnyHttpUrl | None = None

    background_work: bool = True
    session_idle_seconds: int = Field(3600, gt=0)
    receipt_days: int = Field(30, gt=0)
    recheck_hours: float = Field(72, gt=0, le=24 * 365)
    erased_text_hours: float = Field(24, gt=0, le=24 * 365)

    @property
    def uses_dated_azure(self) -> bool:
        """Azure's v1 API is OpenAI's own. The one before it has other paths, and a date for a version."""
        return self.provider == "azure" and not str(self.provider_url).rstrip("/").endswith("/openai/v1")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.neo4j_uri and not self.neo4j_password:
            raise ValueError("CREWMIND_NEO4J_URI needs CREWMIND_NEO4J_PASSWORD")
        if self.llm_model or self.embedding_model.startswith(PROVIDER_PREFIX):
            if self.provider == "azure" and not (self.provider_url and self.provider_key):
                raise ValueError("Azure needs CREWMIND_PROVIDER_URL and CREWMIND_PROVIDER_KEY")
            if self.uses_dated_azure and not self.provider_api_version:
                raise ValueError("Azure needs CREWMIND_PROVIDER_API_VERSION, or a URL that ends in /openai/v1/")
            if not (self.provider_url or self.provider_key):
                raise ValueError("a provider's model needs CREWMIND_PROVIDER_KEY or CREWMIND_PROVIDER_URL")
        return self


class _Whereabouts(Settings):
    """Enough to find the YAML file, which may hold what makes the rest complete."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        return self


def load_settings(**given: object) -> Settings:
    """`given` comes from the command line and outranks the rest. None means not given."""
    flags: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    try:
        outer = _Whereabouts(**flags)
        file = outer.config or outer.home.expanduser() / "config.yaml"
        from_file = _read_yaml(file) if outer.config or file.exists() else {}
        settings = Settings(**from_file | outer.model_dump(exclude_unset=True))
    except ValidationError as error:
        problems = (
            f"{''.join(f'CREWMIND_{name}: '.upper() for name in each['loc'][:1])}{each['msg']}"
            for each in error.errors(include_input=False)
        )
        raise CannotStart(f"Bad settings. {'; '.join(problems).replace('Value error, ', '')}.") from error
    return settings.model_copy(update={"home": settings.home.expanduser().resolve()})


def _read_yaml(file: Path) -> dict[str, Any]:
    try:
        values = yaml.safe_load(file.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise CannotStart(f"{file} cannot be read: {error}") from error
    if not isinstance(values, dict):
        raise CannotStart(f"{file} must map settings' names to values.")
    if unknown := sorted(map(str, values.keys() - Settings.model_fields.keys())):
        raise CannotStart(f"{file} has unknown settings: {', '.join(unknown)}.")
    return {name: value for name, value in values.items() if value is not None}
