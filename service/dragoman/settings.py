"""Every setting, once: each is a keyword in Python, an option and a DRAGOMAN_ variable."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from dragoman.ensembles import EnsembleSetting
from dragoman.errors import InvalidRequestError, reason_of
from dragoman.languages import catalogue

STARTER_MODEL = "google-t5/t5-small"

_MAX_QUEUE = "characters of accepted, unfinished text, beyond which requests are refused"


class Settings(BaseSettings):
    """What a translator needs."""

    model_config = SettingsConfigDict(
        env_prefix="DRAGOMAN_", env_ignore_empty=True, defer_build=True, protected_namespaces=()
    )

    model: Annotated[list[str], NoDecode] = Field(
        [STARTER_MODEL], description="a Hugging Face name or a folder; repeat it for several"
    )
    pair: Annotated[list[str], NoDecode] = Field(
        [], description="serve a pair such as de-en from the OPUS-MT catalogue; repeat it for several"
    )
    languages: Annotated[list[str], NoDecode] = Field(
        [], description="serve every direction among these, such as en,de,fr or all, from the catalogue"
    )
    download_on_demand: bool = Field(
        False, description="let a request download a catalogue model: any, unless some pairs are chosen"
    )
    model_memory_mb: int | None = Field(
        None, ge=1, description="for the loaded models' weights; by default half of the machine's memory"
    )
    ensemble: Annotated[list[str], NoDecode] = Field(
        [],
        description="several models as one: NAME=METHOD:MODEL+MODEL[@WEIGHT], by selection, fusion, "
        "recombination or drafting",
    )
    device: Literal["auto", "cpu", "cuda"] = Field("auto", description="auto uses the GPUs if it can")
    precision: Literal["auto", "int4", "int8", "float16", "bfloat16", "float32"] = Field(
        "auto", description="of the weights"
    )
    vocabulary_selection: bool = Field(True, description="score only the likely words exactly")
    workers: int | None = Field(
        None, ge=1, description="worker processes; by default one for each GPU, or else for each core"
    )
    cache_dir: Path | None = Field(None, description="folder for prepared models and compiled kernels")
    database_url: str | None = Field(
        None, description="for glossaries, documents and usage; by default SQLite in the user's data folder"
    )
    cache_size: int = Field(
        10_000, ge=0, description="sentences in the translation cache; 0 computes every sentence anew"
    )
    token_budget: int | None = Field(
        None,
        ge=1,
        description="source tokens that a worker holds at once; by default 4000, or 64000 on a GPU",
    )
    batch_window_ms: float = Field(
        1.0, ge=0, le=10_000, description="how long sentences gather while every worker is busy"
    )
    bucket_width: int = Field(8, ge=1, description="of a length bucket, in tokens")
    max_queue: int | None = Field(None, ge=1000, description=_MAX_QUEUE)
    request_timeout: float | None = Field(
        None, gt=0, le=1e6, description="seconds after which a request is given up"
    )
    worker_timeout: int = Field(
        30, ge=1, description="seconds of silence after which a worker counts as hung, and is replaced"
    )

    @property
    def ensembles(self) -> list[EnsembleSetting]:
        return [EnsembleSetting.parse(setting) for setting in self.ensemble]

    @property
    def catalogue_entries(self) -> list[catalogue.Entry]:
        if self.download_on_demand and not self.pair and not self.languages:
            return list(catalogue.ENTRIES.values())
        return catalogue.choose(self.pair, self.languages)

    @model_validator(mode="after")
    def _leave_out_the_starter(self) -> Self:
        """Whoever names only ensembles or languages does not want the starter model ahead of them."""
        if (self.ensemble or self.pair or self.languages) and "model" not in self.model_fields_set:
            self.model = [ensemble.name for ensemble in self.ensembles]
        return self

    @field_validator("ensemble")
    @classmethod
    def _check_ensembles(cls, settings: list[str]) -> list[str]:
        ensembles = [EnsembleSetting.parse(setting) for setting in settings]
        names = {ensemble.name for ensemble in ensembles}
        if len(names) < len(ensembles) or any(names.intersection(each.members) for each in ensembles):
            raise ValueError("each ensemble needs a name of its own, and cannot be a member of one")
        return settings

    @field_validator("model", "ensemble", mode="before")
    @classmethod
    def _list_models(cls, value: Any) -> Any:
        if isinstance(value, str):
            return [name.strip() for name in value.split(",") if name.strip()]
        if isinstance(value, os.PathLike):
            value = [value]
        return [str(name) for name in value] if isinstance(value, list | tuple) else value

    @field_validator("pair", "languages", mode="before")
    @classmethod
    def _list_codes(cls, value: Any) -> Any:
        listed = cls._list_models(value)
        return cls._list_models(",".join(listed)) if isinstance(listed, list) else listed

    @field_validator("cache_dir")
    @classmethod
    def _anchor(cls, folder: Path | None) -> Path | None:
        return folder and folder.expanduser().absolute()

    @classmethod
    def load(cls, **given: Any) -> Self:
        """The given values over the environment's, over the defaults."""
        try:
            settings = cls(**given)
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            if name not in cls.model_fields:
                message = f"There is no setting {name!r}. The settings are {', '.join(cls.model_fields)}."
            else:
                label = name if name in given else f"DRAGOMAN_{name.upper()}"
                message = f"{label} cannot be {problem['input']!r}. {reason_of(problem)}."
            raise InvalidRequestError(message) from None
        if not (settings.catalogue_entries or settings.model or settings.ensemble):
            raise InvalidRequestError("model cannot be empty. Name a model, a pair or some languages.")
        return settings


class ServerSettings(Settings):
    """And what only the HTTP server needs."""

    host: str = Field("127.0.0.1", description="address to listen on; 0.0.0.0 lets other machines in")
    port: int = Field(8000, ge=0, le=65535, description="port to listen on; 0 picks a free one")
    max_queue: int | None = Field(2_000_000, ge=1000, description=_MAX_QUEUE)
    max_body_bytes: int = Field(5_000_000, ge=1, description="size of the largest request body")
    max_texts: int = Field(10_000, ge=1, description="most texts in one request")
    api_key: str | None = Field(None, repr=False, description="requests must bring this key")
    keys_file: Path | None = Field(None, description="TOML with a table for each named key, and its limits")
    cors_origin: Annotated[list[str], NoDecode] = Field(
        [], description="lets pages of an origin such as https://example.org in; repeat it for several"
    )
    allowed_host: Annotated[list[str], NoDecode] = Field(
        [], description="without keys: a public name of this server, or * for any; repeat it for several"
    )
    document_minutes: float = Field(60, gt=0, le=1e6, description="how long a translated upload is kept")
    client_timeout: float = Field(
        20, gt=0, le=1e6, description="seconds that a client may stall while it sends or reads"
    )
    drain_seconds: int = Field(
        2, ge=0, le=3600, description="after SIGTERM, how long it serves on with its readiness off"
    )
    access_log: bool = Field(False, description="log a line for each request")

    @field_validator("cors_origin", "allowed_host", mode="before")
    @classmethod
    def _list_names(cls, value: Any) -> Any:
        return [name.lower().removesuffix("/") for name in cls._list_codes(value)]

    @field_validator("cors_origin")
    @classmethod
    def _check_origins(cls, origins: list[str]) -> list[str]:
        if not all(re.fullmatch(r"\*|[a-z-]+://[^/*\s]+", origin) for origin in origins):
            raise ValueError(
                "an origin is a scheme and a host with no path, such as https://example.org, or *"
            )
        return origins
