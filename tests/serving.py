"""A server of our own, on loopback, in a process of its own."""

import http.client
import json
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

from tests.models import ROOT


class Served:
    """``bayesnet-odds serve``. `prelude` is Python to run first, as to lower a limit."""

    def __init__(self, path, *options, prelude=""):
        program = f"{prelude}\nfrom bayesnet_odds.cli import main\nmain()"
        command = [sys.executable, "-c", program, "serve", str(path), "--no-browser", *options]
        self.path = path
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT)
        self.address = self.process.stdout.readline().strip()
        parts = urlsplit(self.address)
        self.port, self.home = parts.port, f"http://{parts.netloc}"
        (self.token,) = parse_qs(parts.query)["token"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def send(self, path, body=None, *, method="POST", connection=None, **headers):
        """Return the response, with its `data`. A header of None is left out."""
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        headers = {name: value for name, value in headers.items() if value is not None}
        body = json.dumps(body) if isinstance(body, dict | list) else body
        used = connection or self.connect()
        used.request(method, path, body, headers)
        response = used.getresponse()
        response.data = response.read()
        if not connection:
            used.close()
        return response

    def ask(self, question, **keys):
        response = self.send(f"/api/{question}", keys)
        return response.status, json.loads(response.data)

    def act(self, action, view=None, **values):
        """Do what the page would, on the latest revision."""
        revision = json.loads(self.send("/page/revision", {}).data)["revision"]
        sent = {"revision": revision, "values": values, "view": view or {}}
        response = self.send(f"/page/{action}", sent)
        return response.status, json.loads(response.data)
