"""The service's settings, read from RESONANCE_* environment variables and checked at start."""

import hashlib
import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from producer.contract.arguments import is_service_link
from producer.contract.errors import InvalidInputError
from producer.contract.masker import Masker, masker
from resonance_worker.rules.parameters import Parameters

PREFIX = "RESONANCE_"
S3 = "s3://"
DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
GraphEngine = Literal["kuzu", "ladybug"]

_masker = lru_cache(8)(masker)


def _user_folder(variable: str, fallback: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / fallback) / "resonance"


class ApiKey(BaseModel):
    """One entry of RESONANCE_API_KEYS. Without `agents`, it reaches every agent.

    With any of the three lists of memories, it reaches those alone.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    key: SecretStr = Field(min_length=16)
    agents: tuple[str, ...] | None = None
    users: tuple[str, ...] | None = None
    shared: tuple[str, ...] | None = None
    shared_read_only: tuple[str, ...] | None = None
    access: tuple[Literal["read", "write"], ...] = ("read", "write")

    @model_validator(mode="after")
    def _check_memories(self) -> Self:
        if {*(self.users or ()), *(self.shared or ())}.intersection(self.shared_read_only or ()):
            raise ValueError("a memory in shared_read_only must not also be in users or shared")
        return self


class ModelSettings(BaseSettings):
    """What both the service and an in-process memory take from the environment."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True, extra="forbid")

    cache_dir: Path = Field(default_factory=lambda: _user_folder("XDG_CACHE_HOME", ".cache"))
    embedder: str = DEFAULT_EMBEDDER
    embedder_url: str | None = Field(None, pattern="^https?://")
    embedder_api_key: SecretStr | None = None
    model_threads: int = Field(1, ge=1, le=256)
    graph_engine: GraphEngine = "kuzu"
    mask_credentials: bool = True
    mask_personal_data: str | None = None
    mask_patterns: str | None = None
    mask_function: str | None = None

    @model_validator(mode="after")
    def _check_masking(self) -> Self:
        _ = self.masker
        return self

    @property
    def masker(self) -> Masker:
        return _masker(self.mask_credentials, self.mask_personal_data, self.mask_patterns, self.mask_function)


class Settings(ModelSettings, Parameters):
    """The fields of `Parameters` are the defaults of agents that set none of their own."""

    model_config = ModelSettings.model_config

    data_dir: Path = Field(default_factory=lambda: _user_folder("XDG_DATA_HOME", ".local/share"))
    host: str = "127.0.0.1"
    port: int = Field(7380, ge=1, le=65535)
    url: str | None = Field(None, pattern="^https?://")
    advertise_url: str | None = Field(None, pattern="^https?://")
    copy_to: str | None = None
    redis_url: SecretStr | None = None
    redis_port: int = Field(7379, ge=1, le=65535)
    workers: int = Field(default_factory=lambda: max(1, min(4, (os.cpu_count() or 2) - 1)), ge=1, le=256)
    shards: int = Field(1, ge=1, le=1024)
    shard: int = Field(0, ge=0)
    generation_interval: float = Field(3600, ge=0.05, le=10**9)
    max_open_agents: int = Field(32, ge=1, le=1024)
    idle_seconds: float = Field(300, gt=0)
    api_key: SecretStr | None = None
    api_keys: tuple[ApiKey, ...] = ()
    require_user: bool = False
    llm_url: str | None = Field(None, pattern="^https?://")
    llm_model: str | None = None
    llm_api_key: SecretStr | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] = "text"
    tracing: bool = False

    @field_validator("log_level", "log_format", "graph_engine", mode="before")
    @classmethod
    def _ignore_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @field_validator("port", "redis_port", mode="before")
    @classmethod
    def _ignore_service_link(cls, value: object, field: ValidationInfo) -> object:
        return cls.model_fields[str(field.field_name)].default if is_service_link(value) else value

    @field_validator("data_dir", "cache_dir")
    @classmethod
    def _anchor(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("redis_url")
    @classmethod
    def _check_scheme(cls, url: SecretStr | None) -> SecretStr | None:
        schemes = ("redis://", "rediss://", "redis+sentinel://", "rediss+sentinel://", "unix://")
        if url and not url.get_secret_value().startswith(schemes):
            raise ValueError(f"must start with one of {', '.join(schemes)}")
        return url

    @field_validator("copy_to")
    @classmethod
    def _check_place(cls, place: str | None, info: ValidationInfo) -> str | None:
        if place is None or re.fullmatch(rf"{S3}[\w.-]+(/[\w=-][\w.=-]*)*/?", place, re.ASCII):
            return place and place.rstrip("/")
        if re.match(r"\w+:/", place):
            raise ValueError(f"must be a folder, or {S3}BUCKET/PREFIX with no key, query or odd character")
        folder = Path(place).expanduser().resolve()
        if "data_dir" in info.data and folder.is_relative_to(info.data["data_dir"].resolve()):
            raise ValueError("must be outside the data folder, or both would be lost together")
        return str(folder)

    @model_validator(mode="after")
    def _check_shard(self) -> Self:
        if self.shard >= self.shards:
            raise ValueError(f"{PREFIX}SHARD counts from 0 and must be below {PREFIX}SHARDS")
        return self

    @property
    def parameters(self) -> Parameters:
        return self.overridden({})

    @property
    def folder_id(self) -> str:
        """Tells data folders apart without giving away their paths."""
        return hashlib.sha256(bytes(self.data_dir.resolve())).hexdigest()[:16]

    @property
    def shard_dir(self) -> Path:
        return self.data_dir / f"shard-{self.shard}"

    @property
    def agents_dir(self) -> Path:
        return self.shard_dir / "agents"

    @property
    def redis_address(self) -> str:
        """The Redis to use: the one named, or else the private one."""
        return (
            self.redis_url.get_secret_value() if self.redis_url else f"redis://127.0.0.1:{self.redis_port}/0"
        )

    @property
    def store_address(self) -> str:
        """Where a client on this machine finds the store."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return self.url or f"http://{f'[{host}]' if ':' in host else host}:{self.port}"


_Kind = TypeVar("_Kind", bound=ModelSettings)


def load_settings(**overrides: Any) -> Settings:
    return _load(Settings, overrides)


def load_model_settings(**overrides: Any) -> ModelSettings:
    return _load(ModelSettings, overrides)


def _load(kind: type[_Kind], overrides: dict[str, Any]) -> _Kind:
    # Both errors are raised without their cause, which would quote the value, and that may be a secret.
    try:
        return kind(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        problems = [
            f"{PREFIX}{str(problem['loc'][0]).upper()}: {problem['msg']}"
            if problem["loc"]
            else problem["msg"]
            for problem in error.errors()
        ]
        raise InvalidInputError("; ".join(problems).replace("Value error, ", "")) from None
    except SettingsError as error:
        name = str(error).split('"')[1]
        raise InvalidInputError(f"{PREFIX}{name.upper()} must be valid JSON.") from None
