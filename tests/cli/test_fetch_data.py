"""scripts/fetch-data, against a server on the loopback interface."""

import gzip
import hashlib
import http.server
import json
import os
import subprocess
import threading
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ROWS = b"1,2,a\n3,4,b\n"
SUM = hashlib.sha256(ROWS).hexdigest()
SERVED = {"/plain": ROWS, "/packed": gzip.compress(ROWS), "/changed": ROWS + b"5,6,a\n"}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(200 if self.path in SERVED else 404)
        self.end_headers()
        self.wfile.write(SERVED.get(self.path, b""))

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests = []
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def fetch(server, folder, sources):
    listing = folder / "sources.txt"
    address = f"http://127.0.0.1:{server.server_port}"
    listing.write_text("".join(f"{path} {SUM} {address}{at}\n" for path, at in sources.items()))
    return subprocess.run(
        [ROOT / "scripts/fetch-data", folder / "my data", listing],
        capture_output=True,
        text=True,
        env={**os.environ, "no_proxy": "127.0.0.1"},
    )


def test_downloads_once_and_says_how_to_get_the_rest(server, tmp_path):
    for _ in range(2):
        result = fetch(server, tmp_path, {"uci/a.data": "/plain", "kdd/b.gz": "/packed"})
        assert result.returncode == 0, result.stderr
    assert server.requests == ["/plain", "/packed"]
    assert (tmp_path / "my data/uci/a.data").read_bytes() == ROWS
    assert (tmp_path / "my data/kdd/b.gz").read_bytes() == SERVED["/packed"]
    assert "Pima" in result.stderr
    assert "UNSW-NB15" in result.stderr


@pytest.mark.parametrize(("at", "words"), [("/changed", "checksum"), ("/gone", "cannot download")])
def test_a_bad_download_is_not_kept_and_loses_no_other(server, tmp_path, at, words):
    result = fetch(server, tmp_path, {"bad": at, "good": "/plain"})
    assert result.returncode == 1
    assert words in result.stderr
    assert os.listdir(tmp_path / "my data") == ["good"]


def test_the_users_own_file_is_never_replaced(server, tmp_path):
    (tmp_path / "my data").mkdir()
    (tmp_path / "my data/a").write_text("mine")
    result = fetch(server, tmp_path, {"a": "/plain"})
    assert result.returncode == 1
    assert "checksum" in result.stderr
    assert (tmp_path / "my data/a").read_text() == "mine"


def test_pinned_checksums_match_the_public_files_that_the_study_names(shared):
    sets = json.loads((ROOT / "studies/paper.json").read_text())["data_sets"]
    named = {entry.get(key) for entry in sets for key in ("file", "test")}
    lines = (ROOT / "studies/sources.txt").read_text().splitlines()
    pinned = [line.split() for line in lines if not line.startswith("#")]
    assert len(pinned) == 11
    for path, checksum, _ in pinned:
        content = (shared / "data" / path).read_bytes()
        content = gzip.decompress(content) if path.endswith(".gz") else content
        assert hashlib.sha256(content).hexdigest() == checksum
        assert path in named
