"""The round trip through a real PACS.

Orthanc's DICOM port binds every interface, so the test runs this module as a program in a network
namespace that has only loopback.
"""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kinemap.errors import InputError
from kinemap.imaging.lesions.candidates import find_candidates
from kinemap.io.exams.opening import read_exam
from kinemap.io.pacs.dynamic import likely_dynamic
from kinemap.io.pacs.retrieve import retrieve
from kinemap.io.pacs.search import Query, echo, find_series, find_studies
from kinemap.io.pacs.send import send
from kinemap.io.pacs.server import Server
from kinemap.progress import finish
from kinemap.workflow.analysis import analyse_exam
from kinemap.workflow.dicom_export import dicom_objects
from tests.samples import ROOT, missing, program, sample

SERVER = Server("127.0.0.1", 4242, "ORTHANC", timeout_s=120)


def test_find_retrieve_analyse_and_send_back(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin:/sbin")
    for name in ("Orthanc", "dcmsend", "ip"):
        program(name)
    command = [*isolated(), sys.executable, "-m", __name__, sample("ispy1-1002"), tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip() == "5 series sent back"


def isolated():
    """An ordinary user, or root in a container, needs a user namespace to make a network one."""
    for options in (["--net"], ["--net", "--map-root-user"]):
        command = [program("unshare"), *options]
        if not subprocess.run([*command, "true"], capture_output=True).returncode:
            return command
    return missing("a network namespace")


@contextmanager
def orthanc(folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "not in a namespace of its own"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    settings = {
        "StorageDirectory": str(folder / "store"),
        "HttpServerEnabled": False,
        "SyncStorageArea": False,
        "DicomAet": SERVER.ae_title,
        "DicomPort": SERVER.port,
        "DicomCheckCalledAet": True,
        "DicomModalities": {"kinemap": [SERVER.own_ae_title, SERVER.host, SERVER.own_port]},
    }
    (folder / "orthanc.json").write_text(json.dumps(settings))
    with subprocess.Popen(["Orthanc", folder / "orthanc.json"]) as process:
        try:
            for _ in range(600):
                try:
                    finish(echo(SERVER))
                    break
                except InputError:
                    time.sleep(0.1)
            yield
        finally:
            process.kill()


def round_trip(study_folder):
    store = ["dcmsend", "-aec", SERVER.ae_title, "+sd", "+r", SERVER.host, str(SERVER.port)]
    subprocess.run([*store, study_folder], check=True)
    on_disk = finish(read_exam([study_folder]))

    (study,) = finish(find_studies(SERVER, Query(patient_id="ISPY1_1002")))
    for query in (Query(name="100"), Query(accession=study.accession)):
        assert finish(find_studies(SERVER, query)) == [study]
    for query in (Query(patient_id="ISPY1"), Query(patient_id="ISPY1%"), Query(name="002")):
        assert not finish(find_studies(SERVER, query))
    with pytest.raises(InputError, match="refused"):
        finish(echo(replace(SERVER, ae_title="OTHER")))

    series = finish(find_series(SERVER, study.uid))
    assert [one.number for one in likely_dynamic(series)] == [3]
    for retrieval in ("C-GET", "C-MOVE"):
        server = replace(SERVER, retrieval=retrieval)
        exam = finish(read_exam([finish(retrieve(server, study.uid, likely_dynamic(series)))]))
        assert np.array_equal(exam.signal, on_disk.signal)
        assert exam.grid.matches(on_disk.grid)
        assert (exam.timing, exam.identity) == (on_disk.timing, on_disk.identity)

    case = finish(analyse_exam(exam))
    lesions = finish(find_candidates(exam, case.preprocessing, case.enhancing))[:1]
    finish(send(SERVER, finish(dicom_objects(replace(case, lesions=lesions)))))
    added = [one for one in finish(find_series(SERVER, study.uid)) if one not in series]
    kinds = [(one.modality, one.images) for one in added]
    assert kinds == [("SEG", 1), ("SR", 1), ("OT", 60), ("OT", 1), ("DOC", 1)], kinds
    print(len(added), "series sent back")


if __name__ == "__main__":
    # Without this, DCMTK waits 40 ms after each image.
    os.environ["TCP_NODELAY"] = "1"
    with orthanc(Path(sys.argv[2])):
        round_trip(Path(sys.argv[1]))
