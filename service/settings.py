"""Settings: arguments over `CONTINUITY_<NAME>` variables over `<home>/config.toml` over the defaults."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError

from continuity.analysis.models.default import DEFAULT_MODEL
from continuity.commands.fields import AnyCase, first_fault
from continuity.events.errors import ContinuityError
from continuity.events.types import Model
from continuity.settings_file import FILE_NAME, from_environment, read_settings, split_commas


def _split_lists(value: object) -> object:
    """A variable has a semicolon between its lists."""
    return [split_commas(each) for each in value.split(";")] if isinstance(value, str) else value


class Settings(Model):
    idle_minutes: float = Field(240, ge=0, allow_inf_nan=False)
    daily_hour: int = Field(4, ge=-1, le=23)
    timezone: str | None = None

    embedder: str = DEFAULT_MODEL
    embedder_url: str | None = None
    embedder_api_key: str | None = Field(None, repr=False)
    embedder_query_prefix: str = ""
    embedder_passage_prefix: str = ""
    chat_url: str | None = None
    chat_model: str | None = None
    chat_api_key: str | None = Field(None, repr=False)
    background: bool = False
    file_embeddings: bool = True
    compact_at_tokens: int = Field(150_000, gt=0)

    scrub_secrets: bool = True
    inject_on_prompt: bool = False
    inject_before_edit: bool = True
    excluded_projects: Annotated[tuple[str, ...], BeforeValidator(split_commas)] = ()
    joined_chats: Annotated[tuple[tuple[str, ...], ...], BeforeValidator(_split_lists)] = ()

    log_url: str | None = Field(None, repr=False)
    log_level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = "warning"

    @property
    def embedder_is_off(self) -> bool:
        return self.embedder.lower() == "none"

    @classmethod
    def load(cls, home: Path, arguments: Mapping[str, object]) -> Self:
        path = home / FILE_NAME
        variables = {name: value for name in cls.model_fields if (value := from_environment(name))}
        merged: dict[str, object] = {}
        for origin, layer in (
            (str(path), read_settings(path)),
            ("the environment", variables),
            ("the arguments", arguments),
        ):
            for name in layer.keys() - cls.model_fields.keys():
                guess = get_close_matches(name, cls.model_fields, 1)
                raise ContinuityError(
                    f"unknown setting {name!r} in {origin}; {f'did you mean {guess[0]!r}?' if guess else 'remove it'}"
                )
            try:
                cls.model_validate(layer)
            except ValidationError as error:
                raise ContinuityError(f"bad setting in {origin}: {first_fault(error)}") from None
            merged |= layer
        return cls.model_validate(merged)
