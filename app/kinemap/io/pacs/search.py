"""Asking the PACS what it holds (C-ECHO and C-FIND, study root)."""

import datetime
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from pydicom import Dataset
from pydicom.config import IGNORE
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import DataElement
from pydicom.multival import MultiValue
from pynetdicom import build_context
from pynetdicom.sop_class import (  # type: ignore[attr-defined]
    StudyRootQueryRetrieveInformationModelFind as FIND,
)
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]
from pynetdicom.status import QR_FIND_SERVICE_CLASS_STATUS

from kinemap.errors import InputError
from kinemap.io.pacs.call import Call, refusal
from kinemap.io.pacs.server import Server
from kinemap.progress import Steps

T = TypeVar("T")

MAX_MATCHES = 2000
PENDING = (0xFF00, 0xFF01)


@dataclass(frozen=True)
class StudyMatch:
    uid: str
    patient_name: str
    patient_id: str
    birth_date: str
    date: str
    """As YYYYMMDD, like `birth_date`."""
    accession: str
    description: str
    modalities: str


@dataclass(frozen=True)
class SeriesMatch:
    uid: str
    number: int | None
    description: str
    modality: str
    images: int | None


@dataclass(frozen=True)
class Query:
    """`name` is the start of the family name, then optionally a comma and the given name's start.

    The ID and the accession number must match whole. `dates` are the first and the last day.
    """

    name: str = ""
    patient_id: str = ""
    accession: str = ""
    dates: tuple[datetime.date, datetime.date] | None = None

    def keys(self) -> dict[str, str]:
        """The matching keys. DICOM cannot escape a wildcard, so text that holds one is refused."""
        text = self.name + self.patient_id + self.accession
        if set(text) & set("*?\\") or "=" in self.name or not text.isprintable():
            raise InputError(
                "A search cannot hold *, ? or \\, nor a name =, because the PACS would not take "
                "them as plain text. A name is found by its first letters."
            )
        if max(len(self.name), len(self.patient_id), len(self.accession)) > 64:
            raise InputError("A name, ID or accession number has at most 64 characters.")
        if self.dates and self.dates[0] > self.dates[1]:
            raise InputError("The first date is after the last.")
        names = self._name_parts()
        keys = {
            "PatientName": "^".join(f"{part}*" for part in names) if any(names) else "",
            "PatientID": self.patient_id.strip(),
            "AccessionNumber": self.accession.strip(),
            "StudyDate": "-".join(f"{day:%Y%m%d}" for day in self.dates or ()),
        }
        if not any(keys.values()):
            raise InputError("Enter a name, a patient ID, an accession number or dates.")
        return keys

    def accepts(self, study: StudyMatch) -> bool:
        """Some archives ignore a key, or pass % and _ to their database as wildcards."""
        wanted = self._name_parts()
        spellings = [
            group.split("^") + [""] * len(wanted) for group in study.patient_name.split("=")
        ]
        first, last = [f"{day:%Y%m%d}" for day in self.dates] if self.dates else ["", "~"]
        return (
            any(
                all(_plain(a).startswith(_plain(b)) for a, b in zip(parts, wanted, strict=False))
                for parts in spellings
            )
            and _plain(self.patient_id) in ("", _plain(study.patient_id))
            and _plain(self.accession) in ("", _plain(study.accession))
            and first <= study.date <= last
        )

    def _name_parts(self) -> list[str]:
        return [part.strip() for part in self.name.replace(",", "^").rstrip("^ ").split("^")]


def echo(server: Server) -> Steps[None]:
    """Check that the PACS answers, or raise an InputError that says why not."""
    call = Call(server, "Calling the PACS")

    def talk() -> None:
        with call.association("a connection test", [build_context(Verification)]) as association:
            if call.status(response := association.send_c_echo()) != 0:
                raise InputError(f"The PACS failed the test ({refusal(response, {})}).")

    return call.run(talk)


def find_studies(server: Server, query: Query) -> Steps[list[StudyMatch]]:
    """The matching studies, newest first."""
    fields = (
        "StudyInstanceUID",
        "PatientName",
        "PatientID",
        "PatientBirthDate",
        "StudyDate",
        "AccessionNumber",
        "StudyDescription",
        "ModalitiesInStudy",
    )
    request = identifier("STUDY", **dict.fromkeys(fields, "") | query.keys())
    studies = yield from _find(
        server, request, lambda match: StudyMatch(*(_text(match, field) for field in fields))
    )
    wanted = {study.uid: study for study in studies if study.uid and query.accepts(study)}
    return sorted(wanted.values(), key=lambda study: study.date, reverse=True)


def find_series(server: Server, study_uid: str) -> Steps[list[SeriesMatch]]:
    """The series of a study, by number."""
    request = identifier(
        "SERIES",
        StudyInstanceUID=study_uid,
        SeriesInstanceUID="",
        SeriesNumber="",
        SeriesDescription="",
        Modality="",
        NumberOfSeriesRelatedInstances="",
    )

    def read(match: Dataset) -> SeriesMatch:
        return SeriesMatch(
            _text(match, "SeriesInstanceUID"),
            _whole(match, "SeriesNumber"),
            _text(match, "SeriesDescription"),
            _text(match, "Modality"),
            _whole(match, "NumberOfSeriesRelatedInstances"),
        )

    found = {series.uid: series for series in (yield from _find(server, request, read))}
    return sorted((found[uid] for uid in found if uid), key=lambda series: series.number or 0)


def identifier(level: str, **keys: str) -> Dataset:
    """A request in the oldest character set that holds its text, as not every PACS has UTF-8."""
    request = Dataset()
    if not (text := "".join(keys.values())).isascii():
        request.SpecificCharacterSet = "ISO_IR 100" if max(text) <= "\xff" else "ISO_IR 192"
    request.QueryRetrieveLevel = level
    for keyword, value in keys.items():
        request.add(DataElement(keyword, dictionary_VR(keyword), value, validation_mode=IGNORE))
    return request


def _find(server: Server, request: Dataset, read: Callable[[Dataset], T]) -> Steps[list[T]]:
    call = Call(server, "Searching the PACS")

    def talk() -> list[T]:
        found: list[T] = []
        with call.association("searching (C-FIND)", [build_context(FIND)]) as association:
            for response, match in association.send_c_find(request, FIND):
                status = call.status(response)
                if status in PENDING and match is not None:
                    found.append(read(match))
                    call.advance(f"Searching the PACS: {len(found)} found", 0.0)
                elif status != 0:
                    reason = refusal(response, QR_FIND_SERVICE_CLASS_STATUS)
                    raise InputError(f"The PACS did not finish the search ({reason}).")
                if len(found) > MAX_MATCHES:
                    raise InputError(f"Over {MAX_MATCHES:,} studies match. Narrow the search.")
        return found

    return call.run(talk)


def _text(match: Dataset, keyword: str) -> str:
    value = match.get(keyword)
    if isinstance(value, MultiValue):
        return ", ".join(map(str, value))
    return "" if value is None else str(value).strip()


def _whole(match: Dataset, keyword: str) -> int | None:
    text = _text(match, keyword)
    return int(text) if text.isdecimal() else None


def _plain(text: str) -> str:
    """Without case or accents, which an archive may disregard."""
    letters = unicodedata.normalize("NFKD", text.strip().casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
