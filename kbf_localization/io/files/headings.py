"""What the headings of a table of positions, or the keys of a YAML entry, stand for."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from kbf_localization.errors import InputError
from kbf_localization.io.files.table import squashed
from kbf_localization.io.files.text import shown

AXES = ("x", "y", "z")
GEODETIC = ("latitude", "longitude", "altitude")
STDDEV = "stddev"
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
METRE = r"(?:[cm]?m|(?:centi|milli)?met(?:er|re)s?)"
DEGREE = r"(?:°|º|deg|(?:decimal )?degrees?|wgs ?84)"
UNIT = rf"(?:{METRE}|{DEGREE}|km|ft|feet|in|inch(?:es)?)"
HEADING = re.compile(rf"(.*?)(?:\s*[(\[](.*)[)\]]|[\s_/,]+(?:in[\s_]+)?({UNIT}))?", re.DOTALL)

THING = "(anchor|landmark|beacon|marker|tag|node|station|point|device)"
PLACE = f"(pos|position|coord|coordinate|location|map|world|{THING})"
# Where several columns could have one role, that with the earlier pattern has it.
ROLES = {
    "id": ("id", f"{THING}id|id{THING}", f"{THING}?name|{THING}(no|number)?", "label|address"),
    **{axis: (axis, f"{PLACE}{axis}|{axis}{PLACE}") for axis in AXES},
    "latitude": ("lat(itude)?", f"(gps|{PLACE})lat(itude)?"),
    "longitude": ("lon(gitude)?|lng", f"(gps|{PLACE})?(lon|lng|long|longitude)"),
    "altitude": ("alt(itude)?", f"(gps|{PLACE})alt(itude)?"),
    "elevation": ("elev(ation)?",),
    "height": ("height",),
    "mount": ("(mount(ing|ed)?|install(ation|ed)?|antenna|anchor|beacon)height|height(above|from)(floor|ground)",),
    STDDEV: (STDDEV,),
    "unit": ("units?",),
}


class Heading(NamedTuple):
    role: str | None
    rank: int
    unit: str


class Columns(NamedTuple):
    """`numbers` has the index of each axis and the stddev, or None. A third axis of `z` is above the map's floor."""

    axes: tuple[str, ...]
    numbers: tuple[int | None, ...]
    id: int | None
    unit: int | None


@lru_cache(maxsize=1024)
def heading(text: str) -> Heading:
    name, bracketed, trailing = HEADING.fullmatch(unicodedata.normalize("NFKC", text).lower()).groups()  # type: ignore[union-attr]
    name, unit = squashed(name), (bracketed or trailing or "").strip().removeprefix("in ")
    for role, patterns in ROLES.items():
        for rank, pattern in enumerate(patterns):
            if re.fullmatch(pattern, name):
                return Heading(role, rank, unit)
    return Heading(None, 0, unit)


def roles(header: tuple[str, ...] | list[str]) -> set[str | None]:
    return {heading(text).role for text in header}


@lru_cache(maxsize=64)
def columns(header: tuple[str, ...], detections: bool) -> Columns:
    """Detections need no id, and their x and y may be pixels, so latitudes come first there."""

    def find(*wanted: str) -> int | None:
        for role in wanted:
            found = sorted((heading(text).rank, at) for at, text in enumerate(header) if heading(text).role == role)
            if len(found) > 1 and found[0][0] == found[1][0]:
                both = " and ".join(shown(header[at]) for _, at in found[:2])
                raise InputError(f"has two columns named {role}: {both}. Rename one.")
            if found:
                return found[0][1]
        return None

    named = roles(header)
    plain = {heading(text).role for text in header if not heading(text).rank}
    in_metres = {"x", "y"} <= (plain if "latitude" in named else named)
    geodetic = "latitude" in named and (not in_metres or (detections and "longitude" in named))
    # The height of the other kind of position does not count, nor does that of something with a width.
    height = () if any(squashed(text).startswith("width") for text in header) else ("height",)
    if geodetic:
        axes, third = GEODETIC, find("altitude", *(() if "x" in named else ("z",)), *height, "elevation", "mount")
    else:
        axes, third = AXES, find("z", *height, "mount", *(() if "latitude" in named else ("altitude",)), "elevation")
    if third is not None and heading(header[third]).role == "mount":
        axes = (*axes[:2], "z")
    return Columns(
        axes, (find(axes[0]), find(axes[1]), third, find(STDDEV)), None if detections else find("id"), find("unit")
    )


def metres(unit: str) -> float:
    if not re.fullmatch(METRE, unit.lower()):
        raise InputError(f"has an unknown unit, {shown(unit)}. Use m, cm or mm.")
    return METRES.get(unit.lower()) or {"cen": 0.01, "mil": 0.001}.get(unit.lower()[:3], 1.0)
