"""Options that a file usually settles itself. A step sees None where they are left at `AUTO`.

The Launchpad hides a setting whose default is None, so these have a word as their default.
"""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, TypeAdapter

AUTO = "auto"


def _auto_or(kind: Any) -> AfterValidator:
    checked = TypeAdapter(kind | None).validate_python
    return AfterValidator(lambda value: None if value == AUTO else checked(value))


def _described(description: str) -> Any:
    return Field(description=description, validate_default=True)


DecimalMark = Annotated[Any, _auto_or(str), _described("auto, '.' or ','.")]
DayFirst = Annotated[Any, _auto_or(bool), _described("auto, or whether 01/02/2024 is in February.")]
Year = Annotated[Any, _auto_or(int), _described("The year to take, or auto for the newest.")]
