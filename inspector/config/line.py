"""Defines the station file's `line`."""

from typing import Self

from pydantic import Field, model_validator

from inspector.config.loading import Settings


class WeldSettings(Settings):
    """Describes the welds of a line that joins each coil to the next."""

    punched_holes: int = Field(1, ge=0, le=8)
    within_m: float = Field(0.5, ge=0.05, le=5)  # The holes and notches lie this near to the weld.
    max_hole_mm: float = Field(100, ge=1, le=500)
    max_notch_mm: float = Field(200, ge=0, le=1000)  # This is the depth. 0 allows no notch.
    id_within_m: float = Field(15, ge=0.5, le=500)  # The id may come this early or this late.
    in_image: bool = True  # If not, only the plant's signal gives a weld.


class PieceSettings(Settings):
    """Describes a line that carries separate plates or coils."""

    end_m: float = Field(1.0, ge=0.05, le=20)  # A head or a tail is curved over at most this.
    id_within_m: float = Field(2.0, ge=0, le=500)  # The id may come this long after the head.
    max_empty_m: float | None = Field(None, gt=0)  # A longer empty line raises an alarm.


class LineSettings(Settings):
    speed_m_per_min: float = Field(60, ge=1, le=10_000)
    strip_width_mm: float | None = Field(None, ge=10, le=20_000)
    welds: WeldSettings | None = None
    pieces: PieceSettings | None = None

    @model_validator(mode="after")
    def _is_one_kind_of_line(self) -> Self:
        if self.welds and self.pieces:
            raise ValueError("a line has either welds or separate pieces; remove one of the two")
        return self
