"""A time-stamp authority of a test's own: `openssl ts` behind a loopback server."""

import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

_CONFIG = """
[req]
distinguished_name = name
[name]
[root]
basicConstraints = critical,CA:true
keyUsage = critical,keyCertSign
[signer]
extendedKeyUsage = critical,timeStamping
[tsa]
default_tsa = authority
[authority]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
signer_digest = sha256
default_policy = 1.2.3.4.1
digests = sha256
ess_cert_id_alg = sha256
"""


class Authority:
    def __init__(self, folder):
        if not shutil.which("openssl"):
            pytest.skip("this needs the openssl command")
        self.folder, self.root = folder, folder / "root.pem"
        (folder / "tsa.cnf").write_text(_CONFIG)
        (folder / "serial").write_text("01\n")
        new = "req -config tsa.cnf -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        self.openssl(f"{new} -subj /CN=Root -extensions root -keyout root.key -out root.pem")
        self.openssl(
            f"{new} -subj /CN=Signer -extensions signer -keyout signer.key -out signer.pem "
            "-CA root.pem -CAkey root.key"
        )

    def openssl(self, arguments):
        return subprocess.run(
            ["openssl", *arguments.split()], cwd=self.folder, check=True, capture_output=True
        )

    def reply(self, query):
        (self.folder / "query.tsq").write_bytes(query)
        return self.openssl("ts -reply -config tsa.cnf -queryfile query.tsq").stdout


@contextmanager
def serve_stamps(reply):
    """Yield the address of a server that answers each query with `reply(query)`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = reply(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200 if body else 503)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
