"""Strict schemas, and validation errors reworded to point into the file."""

from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic.fields import FieldInfo

from muster.files.cells import composed
from muster.files.documents import Document, Location
from muster.files.errors import InputError, brief, unknown

LARGEST = 1e12

Name = Annotated[
    str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$"), AfterValidator(composed)
]
Note = Annotated[str, StringConstraints(max_length=30_000)]  # fits a cell of a workbook
Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
NonNegative = Annotated[float, Field(ge=0, le=LARGEST)]
Positive = Annotated[float, Field(gt=0, le=LARGEST)]
Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)

if TYPE_CHECKING:
    from collections.abc import Sequence as Many
else:

    class Many:
        """Any sequence may be given, and is kept as a tuple."""

        def __class_getitem__(cls, item):
            return tuple[item, ...]


def unstated(default: Any, **constraints: Any) -> Any:
    """Returns a field that is left out of saved files while it has its default, so their hashes do not change."""
    return Field(default=default, exclude_if=lambda value: value == default, **constraints)


class Invalid(ValueError):
    """The error that a validator raises to blame one part of the value that it was given."""

    def __init__(self, message: str, *location: str | int) -> None:
        super().__init__(message)
        self.location = location


class Schema(BaseModel):
    """The base of Muster's pydantic models. They are immutable, and refuse unknown keys, infinity and NaN."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        use_attribute_docstrings=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields = _fields_by_key(cls)
        for key, value in data.items():
            if key not in fields and cls.model_config["extra"] == "forbid":
                raise Invalid(unknown("key", str(key), fields), key)
            if isinstance(value, bool) and key in fields and _is_for_a_number(fields[key].annotation):
                raise Invalid(f"expected a number, found {value}", key)
        # A key left empty means its default, as an empty cell does.
        return {key: value for key, value in data.items() if value is not None}


def _is_for_a_number(annotation: Any) -> bool:
    """Whether a type annotation accepts an int or a float anywhere in it, and nowhere a bool."""
    kinds = [annotation]
    for kind in kinds:
        kinds += get_args(kind)
    return (int in kinds or float in kinds) and bool not in kinds and Any not in kinds


@cache
def _fields_by_key(schema: type[Schema]) -> dict[str, FieldInfo]:
    fields = {field.alias or name: field for name, field in schema.model_fields.items()}
    return fields | (schema.model_fields if schema.model_config.get("validate_by_name") else {})


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], document: Document, context: Any = None) -> Model:
    """Validates a document's data. The first error is raised as an `InputError` that points into the file."""
    try:
        return model.model_validate(document.data, context=context)
    except ValidationError as errors:
        error = errors.errors(include_url=False)[0]
    location, cause = error["loc"], error.get("ctx", {}).get("error")
    if cause is not None:
        location, problem = location + getattr(cause, "location", ()), str(cause)
    elif error["type"] == "missing":
        problem = "this value is required"
    elif error["type"] == "string_pattern_mismatch":
        problem = f"found {brief(error['input'])}; a name cannot hold line breaks or control characters"
    else:
        problem = f"found {brief(error['input'])}; {error['msg'][0].lower()}{error['msg'][1:]}"
    raise error_at(document, location, problem)


def error_at(document: Document, location: Location, problem: str) -> InputError:
    """Returns an error whose message begins with the file, the line and the field of a location."""
    return InputError(
        ": ".join(filter(None, [document.place(location), _location_text(location, document.data), problem]))
    )


def _location_text(location: Location, data: Any) -> str:
    """Writes a location as `robots[crane].speed`, with list items by name where they have one."""
    words = ""
    for part in location:
        if isinstance(part, int):
            data = data[part] if isinstance(data, list) and part < len(data) else None
            name = data.get("name") if isinstance(data, dict) else None
            words += f"[{name[:80] if name and isinstance(name, str) and name.isprintable() else part}]"
        else:
            data = data.get(part) if isinstance(data, dict) else None
            words += f".{part}"
    return words.lstrip(".")


def checked(model: type[Model], **arguments: Any) -> Model:
    """Validates a function's arguments. None means the default."""
    return validate(model, Document(arguments, ""))
