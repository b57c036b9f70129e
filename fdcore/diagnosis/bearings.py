"""Bearings as the rules need them: four defect frequencies in multiples of shaft speed."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from fdcore.errors import BadSetting, NotFound


@dataclass(frozen=True)
class Bearing:
    """Defect orders with the outer ring fixed. `bsf` is one ball spin; a damaged ball strikes twice per spin."""

    bpfo: float
    bpfi: float
    bsf: float
    ftf: float
    name: str = ""
    source: str = ""

    def __post_init__(self) -> None:
        if not (0.1 < self.ftf < 1 < self.bpfo <= self.bpfi < 100 and 0.3 < self.bsf < 50):
            raise BadSetting(
                f"BPFO {self.bpfo:g}, BPFI {self.bpfi:g}, BSF {self.bsf:g} and FTF {self.ftf:g} fit no bearing. Give "
                "multiples of shaft speed, not Hz, in that order: for example 3.585, 5.415, 2.357, 0.398."
            )

    @classmethod
    def from_geometry(
        cls,
        *,
        elements: int,
        element_diameter: float,
        pitch_diameter: float,
        contact_angle_deg: float = 0.0,
        name: str = "",
        source: str = "",
    ) -> "Bearing":
        """Orders for pure rolling. `elements` counts one row; both diameters are in the same unit."""
        if not (elements >= 3 and 0 < element_diameter < pitch_diameter and 0 <= contact_angle_deg <= 90):
            raise BadSetting(
                "A bearing has at least 3 rolling elements, each smaller than the pitch diameter, "
                "and a contact angle of 0 to 90 degrees. Check the figures."
            )
        ratio = element_diameter / pitch_diameter * math.cos(math.radians(contact_angle_deg))
        ftf = (1 - ratio) / 2
        bsf = pitch_diameter / (2 * element_diameter) * (1 - ratio**2)
        return cls(elements * ftf, elements * (1 - ftf), bsf, ftf, name, source)


def _entry(name: str, elements: int, element: float, pitch: float, angle_deg: float, source: str) -> Bearing:
    return Bearing.from_geometry(
        elements=elements,
        element_diameter=element,
        pitch_diameter=pitch,
        contact_angle_deg=angle_deg,
        name=name,
        source=source,
    )


# Makers build the same ISO size with different internals, so an entry names its maker.
CATALOGUE = (
    _entry("SKF 6205", 9, 0.3126, 1.537, 0, "Case Western Reserve University Bearing Data Center (6205-2RS JEM)"),
    _entry("SKF 6203", 8, 0.2656, 1.122, 0, "Case Western Reserve University Bearing Data Center (6203-2RS JEM)"),
    _entry("Rexnord ZA-2115", 16, 0.331, 2.815, 15.17, "IMS bearing data set, University of Cincinnati"),
    _entry("LDK UER204", 8, 7.92, 34.55, 0, "XJTU-SY bearing data set, Xi'an Jiaotong University"),
)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def find_bearing(name: str, own: Iterable[Bearing] = ()) -> Bearing:
    """Look `name` up among the user's `own` bearings and the catalogue. The maker may be left out if only one fits."""
    known = [*own, *CATALOGUE]
    wanted = "".join(_words(name))
    exact = [bearing for bearing in known if "".join(_words(bearing.name)) == wanted]
    matches = exact[:1] or [bearing for bearing in known if wanted and "".join(_words(bearing.name)[1:]) == wanted]
    if len(matches) > 1:
        raise BadSetting(f"{name!r} could be {' or '.join(bearing.name for bearing in matches)}. Give the full name.")
    if not matches:
        raise NotFound(
            f"The catalogue has no bearing {name!r}. Add it on the Machines page, or give its four defect orders."
        )
    return matches[0]
