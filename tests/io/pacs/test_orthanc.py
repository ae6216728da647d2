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
from itertools import chain, product
from pathlib import Path

import numpy as np
import pytest
from pydicom import dcmread, uid
from pynetdicom import AE

from kinemap.errors import InputError
from kinemap.imaging.findings.listing import find_findings
from kinemap.io.exams.opening import read_exam
from kinemap.io.pacs.dynamic import likely_dynamic
from kinemap.io.pacs.retrieve import retrieve
from kinemap.io.pacs.search import Query, echo, find_series, find_studies
from kinemap.io.pacs.send import send
from kinemap.io.pacs.server import Server
from kinemap.progress import finish
from kinemap.workflow.analysis import analyse_exam
from kinemap.workflow.dicom_export import dicom_objects
from tests.io.pacs.archive import compress, image
from tests.samples import ROOT, missing, program, sample

SERVER = Server("127.0.0.1", 4242, "ORTHANC", timeout_s=120)


def test_find_retrieve_analyse_and_send_back(tmp_path, monkeypatch):
    assert run_isolated(monkeypatch, tmp_path, sample("ispy1-1002")) == "5 series sent back"


def test_private_objects_compression_names_and_limits(tmp_path, monkeypatch):
    assert run_isolated(monkeypatch, tmp_path) == "6 retrievals"


def run_isolated(monkeypatch, *arguments):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin:/sbin")
    for name in ("Orthanc", "dcmsend", "ip"):
        program(name)
    command = [*isolated(), sys.executable, "-m", __name__, *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def isolated():
    """An ordinary user, or root in a container, needs a user namespace to make a network one."""
    for options in (["--net"], ["--net", "--map-root-user"]):
        command = [program("unshare"), *options]
        if not subprocess.run([*command, "true"], capture_output=True).returncode:
            return command
    return missing("a network namespace")


@contextmanager
def orthanc(folder, **options):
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
    (folder / "orthanc.json").write_text(json.dumps(settings | options))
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
    lesions = finish(find_findings(exam, case.preprocessing))[:1]
    finish(send(SERVER, finish(dicom_objects(replace(case, lesions=lesions)))))
    added = [one for one in finish(find_series(SERVER, study.uid)) if one not in series]
    kinds = [(one.modality, one.images) for one in added]
    assert kinds == [("SEG", 1), ("SR", 1), ("OT", 60), ("OT", 1), ("DOC", 1)], kinds
    print(len(added), "series sent back")


def awkward_studies():
    """By patient ID: the objects of one series."""
    studies = {}
    for at, name in enumerate(("philips", "unknown", "reversible"), 1):
        who = {"study": f"2.25.{at}", "PatientID": name, "PatientName": f"Wałęsa^{name}"}
        studies[name] = [image(number, **who) for number in range(3)]
    studies["philips"][1].SOPClassUID = "1.3.46.670589.11.0.0.12.2"
    studies["unknown"][1].SOPClassUID = "2.25.4711"
    for one in studies["reversible"]:
        compress(one, uid.JPEG2000)
    return studies


def awkward_archive():
    studies = awkward_studies()
    for one in chain(*studies.values()):
        entity = AE(SERVER.own_ae_title)
        entity.add_requested_context(one.SOPClassUID, one.file_meta.TransferSyntaxUID)
        link = entity.associate(SERVER.host, SERVER.port, ae_title=SERVER.ae_title)
        assert link.send_c_store(one).Status == 0
        link.release()
    with pytest.raises(InputError, match=r"limit of 2 matches.*Narrow"):
        finish(find_studies(SERVER, Query(name="Wa")))
    count = 0
    for (name, objects), retrieval in product(studies.items(), ("C-GET", "C-MOVE")):
        server = replace(SERVER, retrieval=retrieval)
        (study,) = finish(find_studies(server, Query(name=f"Wałęsa, {name}")))
        folder = finish(retrieve(server, study.uid, finish(find_series(server, study.uid))))
        arrived = {one.SOPInstanceUID: one.PixelData for one in map(dcmread, folder.iterdir())}
        images = [one for one in objects if one.SOPClassUID == uid.MRImageStorage]
        assert all(arrived[one.SOPInstanceUID] == one.PixelData for one in images)
        count += 1
    print(count, "retrievals")


if __name__ == "__main__":
    # Without this, DCMTK waits 40 ms after each image.
    os.environ["TCP_NODELAY"] = "1"
    own_folder, *exams = map(Path, sys.argv[1:])
    if exams:
        with orthanc(own_folder):
            round_trip(*exams)
    else:
        with orthanc(own_folder, UnknownSopClassAccepted=True, LimitFindResults=2):
            awkward_archive()
