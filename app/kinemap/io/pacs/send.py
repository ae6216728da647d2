"""Storing results in the PACS (C-STORE)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pydicom import Dataset, uid
from pynetdicom import build_context
from pynetdicom.status import (
    STATUS_SUCCESS,
    STATUS_WARNING,
    STORAGE_SERVICE_CLASS_STATUS,
    code_to_category,
)

from kinemap.errors import InputError
from kinemap.io.pacs.call import Call, refusal
from kinemap.io.pacs.server import Server
from kinemap.progress import Steps


@dataclass(frozen=True)
class Receipt:
    """How many objects the PACS stored, and how many of them with each warning (PS3.4 B.2.3)."""

    stored: int
    warnings: dict[str, int]

    @property
    def caution(self) -> str:
        """What the user must be told, or nothing after a plain success."""
        if not self.warnings:
            return ""
        return (
            f"The PACS stored {sum(self.warnings.values())} of the {self.stored} objects with a "
            f"warning, and may have changed them ({'; '.join(self.warnings)}). Check them there."
        )


def send(server: Server, objects: Sequence[Dataset]) -> Steps[Receipt]:
    """Store `objects`. None goes unless the PACS takes every kind."""
    call = Call(server, "Calling the PACS")
    kinds = list(dict.fromkeys(one.SOPClassUID for one in objects))
    syntaxes = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]
    stored = 0
    warnings: Counter[str] = Counter()

    def talk() -> None:
        nonlocal stored
        contexts = [build_context(kind, list(syntaxes)) for kind in kinds]
        with call.association(kinds[0].name, contexts) as association:
            if refused := association.rejected_contexts:
                names = ", ".join(uid.UID(str(one.abstract_syntax)).name for one in refused)
                raise InputError(f"The PACS ({server.label}) does not offer {names}.")
            for one in objects:
                call.advance("Sending", stored / len(objects))
                response = association.send_c_store(one)
                category = code_to_category(call.status(response))
                if category == STATUS_WARNING:
                    warnings[refusal(response, STORAGE_SERVICE_CLASS_STATUS)] += 1
                elif category != STATUS_SUCCESS:
                    reason = refusal(response, STORAGE_SERVICE_CLASS_STATUS)
                    raise InputError(
                        f"The PACS did not store “{one.SeriesDescription}” ({reason})."
                    )
                stored += 1

    try:
        yield from call.run(talk)
    except InputError as error:
        raise InputError(f"{error} It confirmed {stored} of {len(objects)} objects.") from error
    return Receipt(stored, dict(warnings))
