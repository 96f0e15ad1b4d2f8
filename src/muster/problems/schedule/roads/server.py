"""A routing server, as a scenario names it."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from muster.files.errors import brief
from muster.files.schema import Invalid, Name, Positive, Schema, unstated


def _as_address(given: str) -> str:
    parts = urlsplit(given)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.fragment or parts.username:
        raise Invalid(f"found {brief(given)}; expected an address such as http://127.0.0.1:5000")
    return given.rstrip("/")


Address = Annotated[str, AfterValidator(_as_address)]


class Server(Schema):
    """A routing server that gives travel times and distances on roads, and that is sent the scenario's coordinates."""

    osrm: Address | None = unstated(
        None,
        description="The address of an OSRM server, such as `http://127.0.0.1:5000`. Give either this or `valhalla`.",
    )
    valhalla: Address | None = unstated(
        None,
        description="The address of a Valhalla server, such as `http://127.0.0.1:8002`. Give either this or `osrm`.",
    )
    costing: Name = unstated(
        "auto",
        description="Valhalla's name for the sort of vehicle. An OSRM server knows only one sort, so each profile "
        "needs a server of its own.",
    )
    snap: Positive = unstated(
        500,
        description="How many metres a place may be from the nearest road. A place that is further away is refused, "
        "since the server would silently use the nearest road.",
    )
    timeout: Annotated[Positive, Field(le=3600)] = unstated(
        30, description="The number of seconds that one answer may take."
    )

    @model_validator(mode="after")
    def _check_sort(self) -> Self:
        if (self.osrm is None) == (self.valhalla is None):
            raise Invalid("give the address of one server, under `osrm` or `valhalla`")
        if self.osrm and self.costing != "auto":
            raise Invalid("an OSRM server knows one sort of vehicle; give each profile a server of its own", "costing")
        return self

    @property
    def address(self) -> str:
        return str(self.osrm or self.valhalla)

    def __str__(self) -> str:
        return f"the {'OSRM' if self.osrm else 'Valhalla'} server at {self.address}"
