"""What a SOM or a GCS learns."""

from dataclasses import dataclass

from kinemap.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class PrototypeMap:
    """Prototypes and where their tiles lie.

    weights: (n, d).
    positions: (n, 2) tile centres, x to the right and y down. Unit squares on them do not overlap.
    edges: (m, 2) pairs of neighbouring prototypes, each pair once.
    kind: "som" or "gcs".
    """

    weights: Floats
    positions: Floats
    edges: Array
    kind: str

    def __len__(self) -> int:
        return len(self.weights)
