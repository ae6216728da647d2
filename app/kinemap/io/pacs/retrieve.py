"""Fetching series from the PACS, by C-GET or C-MOVE: all of their images, or none."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from io import BytesIO
from pathlib import Path

from pydicom import Dataset, dcmread, uid
from pynetdicom import build_context, build_role, evt
from pynetdicom.sop_class import (  # type: ignore[attr-defined]
    StudyRootQueryRetrieveInformationModelGet as GET,
)
from pynetdicom.sop_class import (  # type: ignore[attr-defined]
    StudyRootQueryRetrieveInformationModelMove as MOVE,
)
from pynetdicom.status import QR_MOVE_SERVICE_CLASS_STATUS

from kinemap.errors import InputError
from kinemap.io.filesystem.whole_folder import filling
from kinemap.io.pacs.call import Call, refusal
from kinemap.io.pacs.listener import listening
from kinemap.io.pacs.retrieved import clear_retrieved, folder_for
from kinemap.io.pacs.search import PENDING, SeriesMatch, identifier
from kinemap.io.pacs.server import Server
from kinemap.progress import Steps

MAX_IMAGES = 200_000
MAX_UNWANTED = 1000

# Philips archives keep raw data and presentation states inside a series of images.
_CLASSES = (
    uid.MRImageStorage,
    uid.EnhancedMRImageStorage,
    uid.LegacyConvertedEnhancedMRImageStorage,
    uid.SecondaryCaptureImageStorage,
    uid.GrayscaleSoftcopyPresentationStateStorage,
    uid.RawDataStorage,
)
# Lossless only. Each has a context of its own, so the PACS can send an image as it keeps it.
_SYNTAXES = (
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.JPEGLosslessSV1,
    uid.JPEGLossless,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
    uid.RLELossless,
    uid.ExplicitVRBigEndian,
)
_STORED, _NOT_AUTHORISED, _OUT_OF_RESOURCES = 0x0000, 0x0124, 0xA700
_COUNTS = [
    f"NumberOf{kind}Suboperations" for kind in ("Remaining", "Completed", "Failed", "Warning")
]


def retrieve(server: Server, study_uid: str, series: Sequence[SeriesMatch]) -> Steps[Path]:
    """The private folder that holds every image of `series`. After a failure there is none."""
    if not series:
        raise InputError("Choose the series to retrieve.")
    if sum(one.images or 0 for one in series) > MAX_IMAGES:
        raise InputError(f"Kinemap retrieves at most {MAX_IMAGES:,} images at a time.")
    clear_retrieved()
    folder = folder_for(one.uid for one in series)
    call = Call(server, "Asking the PACS for the images")
    with filling(folder) as draft:
        yield from call.run(_Retrieval(call, study_uid, series, draft).talk)
    return folder


class _Retrieval:
    def __init__(
        self, call: Call, study_uid: str, series: Sequence[SeriesMatch], folder: Path
    ) -> None:
        self.call = call
        self.study_uid = study_uid
        self.series = series
        self.folder = folder
        self.expected = {one.uid: one.images or 0 for one in series}
        self.received: dict[str, set[str]] = {one.uid: set() for one in series}
        self.unwanted = 0
        self.trouble = ""
        # For a C-MOVE, a PACS may open several associations at once.
        self.lock = threading.Lock()

    def talk(self) -> None:
        call, server = self.call, self.call.server
        on_store = (evt.EVT_C_STORE, self._store)
        if moving := server.retrieval == "C-MOVE":
            opening = call.association("C-MOVE; try C-GET", [build_context(MOVE)])
        else:
            storage = [build_context(kind, syntax) for kind in _CLASSES for syntax in _SYNTAXES]
            roles = [build_role(kind, scp_role=True) for kind in _CLASSES]
            opening = call.association(
                "C-GET; try C-MOVE", [build_context(GET), *storage], roles, [on_store]
            )
        accepted = [build_context(kind, list(_SYNTAXES)) for kind in _CLASSES]
        try:
            with (
                opening as link,
                listening(call, link, accepted, on_store) if moving else nullcontext(),
            ):
                for one in self.series:
                    request = identifier(
                        "SERIES", StudyInstanceUID=self.study_uid, SeriesInstanceUID=one.uid
                    )
                    if moving:
                        self._follow(one, link.send_c_move(request, server.own_ae_title, MOVE))
                    else:
                        self._follow(one, link.send_c_get(request, GET))
        except InputError as error:
            raise InputError(f"{self.trouble or error} No images were kept.") from error

    def _follow(
        self, series: SeriesMatch, responses: Iterator[tuple[Dataset, Dataset | None]]
    ) -> None:
        """Wait for a series. It is whole when it has as many images as the PACS ever claimed."""
        unwanted_before = self.unwanted
        announced = 0
        for response, _ in responses:
            status = self.call.status(response)
            announced = max(announced, sum(response.get(count) or 0 for count in _COUNTS))
            refused = self.unwanted - unwanted_before
            self.expected[series.uid] = max(series.images or 0, announced - refused)
            if status in PENDING:
                continue
            arrived, expected = len(self.received[series.uid]), self.expected[series.uid]
            # A warning status is excused only if the search said how many images there are.
            ended_well = status == 0 or (status == 0xB000 and refused and series.images)
            if self.trouble or not ended_well or arrived < max(expected, 1):
                raise InputError(self._shortfall(series, response, arrived, expected))

    def _shortfall(
        self, series: SeriesMatch, response: Dataset, arrived: int, expected: int
    ) -> str:
        server = self.call.server
        name = "a series" if series.number is None else f"series {series.number}"
        share = f"{arrived} of the {expected}" if arrived < expected else arrived or "none of the"
        why = f" ({refusal(response, QR_MOVE_SERVICE_CLASS_STATUS)})" if response.Status else ""
        message = f"The PACS sent {share} images of {name}{why}."
        if server.retrieval == "C-MOVE" and not arrived:
            message += (
                f" For C-MOVE it must know {server.own_ae_title} as this computer, port "
                f"{server.own_port}, and get through the firewall from its own address. Ask its "
                "administrator, or try C-GET."
            )
        return message

    def _store(self, event: evt.Event) -> int:
        data = event.encoded_dataset()
        keywords = ["StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"]
        header = dcmread(BytesIO(data), stop_before_pixels=True, specific_tags=list(keywords))
        study, series, image = (str(header.get(keyword, "")) for keyword in keywords)
        with self.lock:
            wanted = study == self.study_uid and series in self.received and image
            if not wanted or image in self.received[series]:
                self.unwanted += 1
                if self.unwanted > MAX_UNWANTED:
                    return self._give_up("The PACS keeps sending images that were not asked for.")
                return _STORED if wanted else _NOT_AUTHORISED
            count = sum(map(len, self.received.values())) + 1
            if count > MAX_IMAGES:
                return self._give_up(f"The PACS sent more than {MAX_IMAGES:,} images.")
            try:
                with open(self.folder / f"{count:06d}.dcm", "xb", opener=_private) as file:
                    file.write(data)
            except OSError as error:
                return self._give_up(f"Cannot keep the images: {error.strerror}.")
            self.received[series].add(image)
            total = max(count, sum(self.expected.values()))
            self.call.advance(f"Retrieving {total:,} images", count / total)
        return _STORED

    def _give_up(self, trouble: str) -> int:
        self.trouble = trouble
        self.call.hang_up()
        return _OUT_OF_RESOURCES


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
