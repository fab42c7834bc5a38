"""A real server on loopback, and a client that takes only strict JSON."""

import http.client
import json
import threading
from contextlib import closing, contextmanager
from typing import NamedTuple

from sepset.web.routes import create_app
from sepset.web.server import Server, listening, url_of
from sepset.web.service import Service

JSON = {"Content-Type": "application/json"}


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def parsed(self):
        def refuse(word):
            raise AssertionError(f"{word} is not JSON")

        assert self.headers["Content-Type"] == "application/json"
        return json.loads(self.body, parse_constant=refuse)

    def json(self):
        assert self.status == 200, self.body
        return self.parsed()

    def error(self, status=422):
        assert self.status == status, self.body
        return self.parsed()["error"]


class Client(NamedTuple):
    host: str
    port: int
    url: str = ""

    def connection(self):
        return closing(http.client.HTTPConnection(self.host, self.port, timeout=600))

    def send(self, method, path, body=None, headers=JSON):
        with self.connection() as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def get(self, path):
        return self.send("GET", path)

    def post(self, route, **body):
        return self.send("POST", f"/api/{route}", json.dumps(body))

    def diagnose(self, **body):
        return self.post("diagnose", **body).json()


@contextmanager
def served(model, target=None, *, host="127.0.0.1", port=0, hosts=(), **options):
    server = Server(create_app(Service(model, target, **options), hosts))
    with listening(host, port) as listener:
        client = Client(host, listener.getsockname()[1], url_of(listener))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()


def chances(differential):
    return {each["name"]: each["probability"] for each in differential}
