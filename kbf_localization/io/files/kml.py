"""The points of a KML or KMZ file. Nothing that the file links to is opened."""

import io
import math
import re
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from kbf_localization.errors import InputError
from kbf_localization.io.files.headings import GEODETIC
from kbf_localization.io.files.positions import MAX_MEGABYTES, Entry, plain_name
from kbf_localization.io.files.text import MAX_DEPTH, located, read_bytes, read_limited, shown
from kbf_localization.io.parameters.values import finite_number

MAX_ELEMENTS = 500_000


def kml_entries(path: Path) -> list[Entry]:
    """Each point's label is the name of the innermost named folder about it."""
    data = read_bytes(path, MAX_MEGABYTES)
    if path.suffix.lower() == ".kmz":
        data = _unzipped(data)
    reader = _Reader()
    parser = DefusedXMLParser(target=reader, forbid_dtd=True)
    try:
        parser.feed(data)
        parser.close()
    except DefusedXmlException:
        raise InputError("declares a DOCTYPE or entities, which KML has no use for. Remove them.") from None
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"is not well-formed XML: {error}. Save it in the encoding that it declares, or export it again."
        ) from None
    return [_entry(f"point {number}", *point) for number, point in enumerate(reader.points, 1)]


def _unzipped(data: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [each for each in archive.infolist() if each.filename.lower().endswith(".kml")]
            if not members:
                raise InputError("holds no .kml file. Export it again.")
            main = min(members, key=lambda each: each.filename.count("/"))
            with located(shown(main.filename)):
                if main.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without limit
                    raise InputError("is not compressed with deflate. Unpack it, and give the .kml file.")
                with archive.open(main) as file:
                    return read_limited(file, MAX_MEGABYTES)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"is not a readable zip archive: {error}. Export it again.") from None


@dataclass
class _Element:
    tag: str
    values: dict[str, str] = field(default_factory=dict)


class _Reader:
    """Builds no tree, so that a file over a limit is refused as soon as it gets there."""

    def __init__(self) -> None:
        self.points: list[tuple[_Element, list[_Element]]] = []
        self._open: list[_Element] = []
        self._text: list[str] = []
        self._elements = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition("}")[2]
        if not self._open and tag not in ("kml", "Document", "Folder"):
            raise InputError(f"is not KML: it starts with {shown(tag)}. Check that it is the right file.")
        self._elements += 1
        if self._elements > MAX_ELEMENTS or len(self._open) == MAX_DEPTH:
            raise InputError(f"is over the limit of {MAX_ELEMENTS:,} elements or {MAX_DEPTH} levels. Split the file.")
        self._open.append(_Element(tag))
        self._text.clear()

    def data(self, text: str) -> None:
        self._text.append(text)

    def end(self, tag: str) -> None:
        element = self._open.pop()
        if element.tag == "Point":
            self.points.append((element, [each for each in self._open if each.tag == "Folder"]))
        elif element.tag in ("name", "coordinates", "altitudeMode"):
            self._open[-1].values[element.tag] = "".join(self._text).strip()


def _entry(place: str, point: _Element, folders: list[_Element]) -> Entry:
    text = point.values.get("coordinates", "")
    with located(place):
        if not re.fullmatch(r"[^,]+,[^,]+(,[^,]+)?", text):
            raise InputError(f"{shown(text)} is not longitude,latitude[,altitude]. Use decimal points.")
        longitude, latitude, *height = map(finite_number, text.split(","))
    absolute = height and point.values.get("altitudeMode") == "absolute"  # otherwise it is on or above the ground
    label = next((each.values["name"] for each in reversed(folders) if each.values.get("name")), "")
    position = [latitude, longitude, height[0] if absolute else math.nan]
    return Entry(place, plain_name(label), GEODETIC, position)
