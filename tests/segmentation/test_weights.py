import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

from bodyscan_gui.errors import InputError
from bodyscan_gui.segmentation import weights
from bodyscan_gui.support.progress import Cancelled

CONTENT = bytes(range(256)) * 4096
NETWORK = weights.HubNetwork(
    "maker/tiny", "abc", (weights.NetworkFile("model.safetensors", len(CONTENT), hashlib.sha256(CONTENT).hexdigest()),)
)


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        """Sends at most `server.most` bytes, as over a connection that keeps breaking."""
        server = self.server
        asked = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        server.requests.append((self.path, asked))
        start = asked if server.resumes else 0
        self.send_response(server.statuses.pop(0) if server.statuses else 206 if server.resumes else 200)
        self.send_header("Content-Length", str(len(CONTENT) - start))
        self.end_headers()
        self.wfile.write(server.body[start:][: server.most])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Hub)
    server.requests, server.statuses, server.body, server.most, server.resumes = [], [], CONTENT, None, True
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(weights, "NETWORKS", (NETWORK,))
    monkeypatch.setattr(weights, "_PAUSES_S", (0, 0))
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path / "models"))
    thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
    thread.start()
    yield server
    server.shutdown()
    server.server_close()
    thread.join()


def starts(hub):
    return [start / len(CONTENT) for _, start in hub.requests]


def test_download_happens_once_and_reports_its_progress(hub):
    assert not weights.networks_available()
    shares = []
    weights.download_networks(lambda share, step: shares.append(share))
    weights.download_networks()
    assert shares == [0, 0.25, 0.5, 0.75, 1]
    assert (weights.require(NETWORK) / "model.safetensors").read_bytes() == CONTENT
    assert hub.requests == [("/maker/tiny/resolve/abc/model.safetensors", 0)]


def test_a_connection_that_keeps_breaking_goes_on_from_where_it_stopped(hub):
    hub.most, hub.statuses = len(CONTENT) // 4, [503]
    weights.download_networks()
    assert starts(hub) == [0, 0, 0.25, 0.5, 0.75]
    assert (weights.require(NETWORK) / "model.safetensors").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("fault", "cause", "attempts"),
    [
        ({"most": 0}, "could not be downloaded", 3),
        ({"most": len(CONTENT) // 2, "resumes": False}, "could not be downloaded", 3),
        ({"body": CONTENT[::-1]}, "damaged", 1),
        ({"statuses": [403]}, "HTTP 403", 1),
    ],
    ids=["cut off", "cut off by a proxy that cannot resume", "altered", "blocked"],
)
def test_a_failed_download_is_never_used_and_can_be_repeated(hub, fault, cause, attempts):
    vars(hub).update(fault)
    with pytest.raises(InputError, match=cause):
        weights.download_networks()
    assert len(hub.requests) == attempts
    assert not weights.networks_available()
    hub.most, hub.body = None, CONTENT
    weights.download_networks()
    assert (weights.require(NETWORK) / "model.safetensors").read_bytes() == CONTENT


def test_a_cancelled_download_is_resumed(hub):
    def cancel_halfway(share, step):
        if share >= 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        weights.download_networks(cancel_halfway)
    assert not weights.networks_available()
    weights.download_networks()
    assert starts(hub) == [0, 0.5]
    assert weights.require(NETWORK)


def test_a_copied_folder_serves_until_it_is_damaged(hub, tmp_path):
    stick = tmp_path / "stick"
    weights.download_networks()
    assert not weights.networks_available(stick)
    shutil.copytree(weights.models_folder(), stick)
    assert weights.require(NETWORK, stick) == stick / "tiny"
    (stick / "tiny" / "model.safetensors").write_bytes(CONTENT[::-1])
    with pytest.raises(InputError, match="damaged"):
        weights.require(NETWORK, stick)
    (stick / "tiny" / "model.safetensors").write_bytes(CONTENT[:-1])
    assert not weights.networks_available(stick)
