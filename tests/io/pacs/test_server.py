import json

from kinemap.io.filesystem.user_folders import user_folder
from kinemap.io.pacs.server import Server, load_server, save_server

VERSION_1 = """{"format_version": 1, "server": {
"host": "pacs.example", "port": 4242, "ae_title": "ARCHIVE", "own_ae_title": "ROOM_2",
"retrieval": "C-MOVE", "own_port": 11113, "timeout_s": 45, "tls": true,
"authority_file": "a.pem", "certificate_file": "c.pem", "key_file": "k.pem"}}"""


def test_settings_of_version_1_open_whole_and_are_saved_alike():
    path = user_folder("settings") / "pacs.json"
    path.write_text(VERSION_1)
    server = load_server()
    assert server == Server(**json.loads(VERSION_1)["server"])
    save_server(server)
    assert json.loads(path.read_text()) == json.loads(VERSION_1)
