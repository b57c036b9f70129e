"""A plain client for a dashboard on loopback."""

import http.client
from dataclasses import dataclass
from http.cookies import SimpleCookie
from urllib.parse import urlencode

from websockets.sync.client import connect

PASSWORD = "correct horse battery"


@dataclass
class Client:
    port: int
    cookie: str = ""

    def ask(self, path, method="GET", body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, body, {"Cookie": self.cookie} | named)
        response = connection.getresponse()
        response.text = response.read().decode(errors="replace")
        connection.close()
        response.cookies = SimpleCookie()
        for line in response.headers.get_all("set-cookie", []):
            response.cookies.load(line)
        return response

    def sign_in(self, name, password=PASSWORD, path="/sign-in", **headers):
        response = self.ask(path, "POST", urlencode({"name": name, "password": password}), **headers)
        if response.cookies:
            self.cookie = "; ".join(f"{key}={one.value}" for key, one in response.cookies.items())
        return response

    def websocket(self, origin=None):
        return connect(
            f"ws://127.0.0.1:{self.port}/_stcore/stream",
            origin=origin or f"http://127.0.0.1:{self.port}",
            additional_headers={"Cookie": self.cookie},
            proxy=None,
        )
