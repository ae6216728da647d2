"""Fetching series from the PACS, by C-GET or C-MOVE: all of their images, or none."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from io import BytesIO
from pathlib import Path

from pydicom import Dataset, dcmread
from pynetdicom import build_context, build_role, evt
from pynetdicom.association import Association
from pynetdicom.sop_class import (  # type: ignore[attr-defined]
    StudyRootQueryRetrieveInformationModelFind as FIND,
)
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
from kinemap.io.pacs.offers import is_no_image, offered_syntaxes, storage_contexts
from kinemap.io.pacs.retrieved import clear_retrieved, folder_for
from kinemap.io.pacs.search import SeriesMatch, identifier
from kinemap.io.pacs.server import Server
from kinemap.progress import Steps

MAX_IMAGES = 200_000
MAX_UNWANTED = 1000
_IMAGES_PER_REQUEST = 500
"""Their UIDs must fit into one value of 64 kB."""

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

    def attempt(allow_loss: bool) -> Steps[None]:
        call, syntaxes = (
            Call(server, "Asking the PACS for the images"),
            offered_syntaxes(allow_loss),
        )
        with filling(folder) as draft:
            yield from call.run(_Retrieval(call, study_uid, series, draft, syntaxes).talk)

    try:
        yield from attempt(allow_loss=False)
    except _NotSent:
        yield from attempt(allow_loss=True)
    return folder


class _NotSent(InputError):
    """The PACS itself says that it could not send some objects, so a wider offer may help."""


class _Retrieval:
    def __init__(
        self,
        call: Call,
        study_uid: str,
        series: Sequence[SeriesMatch],
        folder: Path,
        syntaxes: list[str],
    ) -> None:
        self.call = call
        self.study_uid = study_uid
        self.series = series
        self.folder = folder
        self.syntaxes = syntaxes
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
            opening = call.association(
                "C-MOVE; try C-GET", [build_context(MOVE), build_context(FIND)]
            )
        else:
            storage = storage_contexts(self.syntaxes)
            kinds = dict.fromkeys(str(context.abstract_syntax) for context in storage)
            roles = [build_role(kind, scp_role=True) for kind in kinds]
            opening = call.association(
                "C-GET; try C-MOVE",
                [build_context(GET), build_context(FIND), *storage],
                roles,
                [on_store],
            )
        try:
            with (
                opening as link,
                listening(call, link, self.syntaxes, on_store) if moving else nullcontext(),
            ):
                for one in self.series:
                    self._fetch(link, one)
        except InputError as error:
            raise type(error)(f"{self.trouble or error} No images were kept.") from error

    def _ask(
        self, link: Association, series: SeriesMatch, images: Sequence[str] = ()
    ) -> Iterator[tuple[Dataset, Dataset | None]]:
        """Ask for a whole series, or for some of its images."""
        keys = {"StudyInstanceUID": self.study_uid, "SeriesInstanceUID": series.uid}
        if images:
            keys["SOPInstanceUID"] = "\\".join(images)
        request, server = identifier("IMAGE" if images else "SERIES", **keys), self.call.server
        if server.retrieval == "C-MOVE":
            return link.send_c_move(request, server.own_ae_title, MOVE)
        return link.send_c_get(request, GET)

    def _fetch(self, link: Association, series: SeriesMatch) -> None:
        """Retrieve a series. It is whole when it has as many images as the PACS ever claimed."""
        unwanted_before = self.unwanted
        announced = 0
        for response, _ in self._ask(link, series):
            status = self.call.status(response)
            announced = max(announced, sum(response.get(count) or 0 for count in _COUNTS))
            refused = self.unwanted - unwanted_before
            self.expected[series.uid] = max(series.images or 0, announced - refused)
        arrived, expected = len(self.received[series.uid]), self.expected[series.uid]
        # A warning status is excused only if the search said how many images there are.
        ended_well = status == 0 or (status == 0xB000 and refused and series.images)
        if self.trouble or not ended_well or arrived < max(expected, 1):
            if status and not self.trouble and self._fetch_images_alone(link, series):
                return
            kind = _NotSent if status and not self.trouble else InputError
            raise kind(self._shortfall(series, response, arrived, expected))

    def _fetch_images_alone(self, link: Association, series: SeriesMatch) -> bool:
        """Fetch the images that are still missing by name, and say whether all have now arrived.

        Some archives cannot send a scanner's private objects, and may stop at the first of them.
        """
        is_image = self._listing(link, series)
        if len(is_image) < self.expected[series.uid] or all(is_image.values()):
            return False
        received = self.received[series.uid]
        missing = [name for name, wanted in is_image.items() if wanted and name not in received]
        for at in range(0, len(missing), _IMAGES_PER_REQUEST):
            for response, _ in self._ask(link, series, missing[at : at + _IMAGES_PER_REQUEST]):
                self.call.status(response)
        return bool(received) and received.issuperset(missing) and not self.trouble

    def _listing(self, link: Association, series: SeriesMatch) -> dict[str, bool]:
        """By instance UID, whether each object may be an image. Empty if the PACS cannot say."""
        if FIND not in {context.abstract_syntax for context in link.accepted_contexts}:
            return {}
        request = identifier(
            "IMAGE",
            StudyInstanceUID=self.study_uid,
            SeriesInstanceUID=series.uid,
            SOPInstanceUID="",
            SOPClassUID="",
            Rows=None,
        )
        found = {}
        for count, (response, listed) in enumerate(link.send_c_find(request, FIND)):
            status = self.call.status(response)
            if count > MAX_IMAGES:
                raise InputError(f"The PACS lists more than {MAX_IMAGES:,} images.")
            self.call.advance("Checking that every image has arrived", self.call.progress.fraction)
            if listed is not None and listed.get("SeriesInstanceUID", series.uid) == series.uid:
                found[str(listed.get("SOPInstanceUID"))] = not is_no_image(listed)
        return {} if status else found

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
