"""HABIT's two-step study of a folder: prints the processor seconds of each of several runs.

It runs in HABIT's own environment, as `python habit_study.py FOLDER`.
"""

import json
import sys
import time
from pathlib import Path


def main(folder):
    from habit.contracts import cohort_from_directory
    from habit.recipes import two_step_habitat

    phases = sorted(path.name for path in next((folder / "images").iterdir()).iterdir())
    seconds = []
    for _ in range(2):
        start = time.process_time()
        cohort = cohort_from_directory(folder, modalities=phases, roi=phases[0])
        families = ["volume", "msi", "ith_score"]
        study = two_step_habitat(
            modalities=phases, n_habitats=6, habitat_features=families, random_seed=0, roi=phases[0]
        )
        result = study.fit_predict(cohort)
        seconds.append(time.process_time() - start)
        assert len(result.features.frame) == len(cohort)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
