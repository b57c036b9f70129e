"""What is known about the machine and the point. Every fact is optional: without it, less is judged."""

from dataclasses import dataclass
from enum import StrEnum

from fdcore.diagnosis.bearings import Bearing
from fdcore.diagnosis.iso import Limits
from fdcore.errors import BadSetting

RPM_LIMITS = (0.1, 600_000.0)


class Direction(StrEnum):
    HORIZONTAL = "horizontal"
    VERTICAL = "vertical"
    AXIAL = "axial"


class Sensor(StrEnum):
    CASING = "casing"  # an accelerometer or velocity sensor on the housing
    SHAFT = "shaft"  # a proximity probe; the ISO velocity limits never apply to it


@dataclass(frozen=True)
class Mesh:
    """One pair of gears: its mesh frequency and the speeds of its gears, as multiples of the stated speed."""

    order: float
    teeth: tuple[int, ...]
    shaft_orders: tuple[float, ...]


@dataclass(frozen=True)
class Setup:
    """`gear_teeth` follows the power from the shaft that turns at `rpm`: its gear, that gear's mate, and so on for
    further stages. `sensor` only needs stating for displacement, which may come from either kind.
    """

    rpm: float | None = None
    bearing: Bearing | None = None
    limits: Limits | None = None
    direction: Direction | None = None
    sensor: Sensor | None = None
    mains_hz: float | None = None
    vanes: int | None = None
    gear_teeth: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        if self.rpm is not None and not RPM_LIMITS[0] <= self.rpm <= RPM_LIMITS[1]:
            raise BadSetting(f"A speed of {self.rpm:g} rpm cannot be judged. Give the running speed, or leave it out.")
        if self.mains_hz is not None and not 1 <= self.mains_hz <= 2000:
            raise BadSetting(f"A mains frequency of {self.mains_hz:g} Hz is impossible. It is usually 50 or 60.")
        if self.vanes is not None and not 2 <= self.vanes <= 500:
            raise BadSetting(f"{self.vanes} vanes or blades is impossible. Give 2 to 500, or leave the count out.")
        if not all(4 <= teeth <= 2000 for teeth in self.gear_teeth):
            raise BadSetting("A gear has 4 to 2,000 teeth. Give the counts in order, such as 23, 57.")

    @property
    def meshes(self) -> list[Mesh]:
        meshes, shaft_order = [], 1.0
        for first in range(0, len(self.gear_teeth), 2):
            pair = self.gear_teeth[first : first + 2]
            order = shaft_order * pair[0]
            meshes.append(Mesh(order, pair, tuple(order / teeth for teeth in pair)))
            shaft_order = order / pair[-1]
        return meshes
