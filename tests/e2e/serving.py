"""A `dprof serve` that a test started."""
import collections
import http.client
import json
import signal
import urllib.parse

from harness import TIMEOUT_S

Reply = collections.namedtuple("Reply", "status headers body")


class Served:
    """As a context manager, it requires a clean end on Ctrl-C."""

    def __init__(self, dprof, *arguments, **options):
        self.dprof = dprof
        self.process = dprof.start("serve", *arguments, **options)
        self.url = self.process.stdout.readline().decode().strip()
        assert self.url, dprof.finish(self.process, None).err
        parts = urllib.parse.urlsplit(self.url)
        self.address = parts.hostname, parts.port
        self.token = parts.path.strip("/")

    def __enter__(self):
        return self

    def __exit__(self, kind, *exception):
        if not kind and self.process.returncode is None:
            self.stop()

    def stop(self, number=signal.SIGINT):
        self.process.send_signal(number)
        return self.dprof.finish(self.process)

    def request(self, path, method="GET", body=None, **headers):
        """The path is sent as it is."""
        connection = http.client.HTTPConnection(*self.address, timeout=TIMEOUT_S)
        try:
            connection.request(method, path, body, headers)
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def data(self, name, status=200, **parameters):
        reply = self.request(f"/{self.token}/data/{name}?{urllib.parse.urlencode(parameters)}")
        assert reply.status == status, reply.body
        return reply.body

    def profile(self, **parameters):
        """The part of it that is JSON."""
        return json.loads(self.data("profile", **parameters).split(b"\0")[0])

    def function(self, label):
        return self.profile()["functions"]["labels"].index(label)

    def code(self, label, **parameters):
        return json.loads(self.data("code", function=self.function(label), **parameters))
