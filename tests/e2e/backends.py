"""Strict stand-ins for Datadog and Pyroscope, on loopback or a unix socket.

Neither service is packaged for Debian. These check each request against the service's protocol and
limits, and keep what they accept:

    with Datadog() as datadog:
        agent.run("--url", datadog.url, ...)
        datadog.wait_for(1)[0].profile.total("cpu-time")

A request that breaks the protocol is refused, and fails the test as the `with` ends.
"""
import base64
import collections
import dataclasses
import datetime
import gzip
import http.server
import json
import os
import re
import socketserver
import ssl
import subprocess
import threading
import time
import urllib.parse

PATIENCE_S = 120  # only ends a hang
HANG, HANG_UP = "hang", "hang up"


def varint_at(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def fields_of(data):
    """A protocol buffer's values, as a list for each field's number."""
    fields, at = collections.defaultdict(list), 0
    while at < len(data):
        key, at = varint_at(data, at)
        value, at = varint_at(data, at)
        assert key & 7 in (0, 2)
        if key & 7:
            assert at + value <= len(data)
            value, at = data[at:at + value], at + value
        fields[key >> 3].append(value)
    return fields


def unpacked(lists):
    data, at, values = b"".join(lists), 0, []
    while at < len(data):
        value, at = varint_at(data, at)
        values.append(value - (1 << 64) if value >> 63 else value)
    return values


def number(fields, field):
    return fields[field][-1] if fields[field] else 0


Sample = collections.namedtuple("Sample", "stack values labels")  # the stack starts at its root


class Profile:
    """An uncompressed profile.proto. Its strings must be UTF-8, and its references must hold."""

    def __init__(self, plain):
        self.plain = plain
        top = fields_of(plain)
        texts = [text.decode() for text in top[6]]
        assert texts[0] == ""

        def value_type(message):
            return tuple(texts[number(fields_of(message), field)] for field in (1, 2))

        self.types = dict(map(value_type, top[1]))  # the unit by the name
        assert len(self.types) == len(top[1]) > 0
        self.period_type, self.period = value_type(b"".join(top[11])), number(top, 12)
        self.start_ns, self.duration_ns = number(top, 9), number(top, 10)
        self.comments = [texts[index] for index in top[13]]
        functions = {number(each, 1): texts[number(each, 2)] for each in map(fields_of, top[5])}
        locations = {number(each, 1): [functions[number(fields_of(line), 1)] for line in each[4]]
                     for each in map(fields_of, top[4])}
        self.samples = [
            Sample([name for place in unpacked(each[1]) for name in locations[place]][::-1],
                   dict(zip(self.types, unpacked(each[2]), strict=True)),
                   {texts[number(label, 1)]: texts[number(label, 2)] or number(label, 3)
                    for label in map(fields_of, each[3])})
            for each in map(fields_of, top[2])]

    def total(self, sample_type, function=None):
        return sum(sample.values[sample_type] for sample in self.samples
                   if function is None or function in sample.stack)


@dataclasses.dataclass
class Upload:
    headers: object
    tags: dict  # Pyroscope's application is under "service_name"
    start: float
    end: float
    profile: Profile


@dataclasses.dataclass
class Reply(Exception):
    status: int
    body: bytes = b""
    headers: dict = dataclasses.field(default_factory=dict)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        self.close_connection = True
        size = int(self.headers["Content-Length"])
        self.body = self.rfile.read(size)
        reply = self.server.backend.answer(self) if len(self.body) == size else HANG_UP
        if reply == HANG:
            self.rfile.read(1)  # until the client gives up
        elif reply != HANG_UP:
            self.send_response(reply.status)
            for name, value in (reply.headers | {"Content-Length": len(reply.body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body)


def make_certificate(folder):
    """Gives the paths of a certificate for 127.0.0.1 that signs itself, and of its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:prime256v1", "-nodes", "-days", "1", "-subj", "/CN=test",
                    "-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key],
                   check=True, capture_output=True)
    return certificate, key


class Backend:
    """`faults` answer the first requests: each a status, a Reply, HANG, HANG_UP, or None for none.

    While `outage` is one of those, it answers all others. Unless `listening`, the port is held but
    refuses connections until listen().
    """

    def __init__(self, faults=(), socket=None, certificate=None, listening=True, outage=None):
        self.faults, self.outage = list(faults), outage
        self.uploads, self.violations = [], []
        self.arrivals = []  # of all requests, by the monotonic clock
        self.changed = threading.Condition()
        kind = socketserver.ThreadingUnixStreamServer if socket else socketserver.ThreadingTCPServer
        self.server = kind(str(socket) if socket else ("127.0.0.1", 0), Handler, False)
        self.server.backend, self.server.daemon_threads = self, True
        self.server.handle_error = lambda *arguments: None  # a client may leave at any moment
        self.server.server_bind()
        if socket:
            os.chmod(socket, 0o666)
            self.url = f"unix://{socket}"
        else:
            self.port = self.server.server_address[1]
            self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        self.thread = threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True)
        if listening:
            self.listen()

    def listen(self):
        self.server.server_activate()
        self.thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.thread.is_alive():
            self.server.shutdown()
        self.server.server_close()
        if self.violations:
            raise self.violations[0]

    def answer(self, request):
        with self.changed:
            self.arrivals.append(time.monotonic())
            self.changed.notify_all()
            fault = self.faults.pop(0) if self.faults else self.outage
            if fault:
                return Reply(fault) if isinstance(fault, int) else fault
            try:
                names = [name.lower() for name in request.headers]
                assert len(names) == len(set(names))
                assert not request.headers.get_payload()  # what follows a line that is no header
                assert set(names) <= {"host", "accept", "user-agent", "connection", "content-type",
                                      "content-length", *self.HEADERS}, names
                self.uploads.append(self.parse(request))
                return Reply(self.SUCCESS)
            except Reply as refusal:
                return refusal
            except Exception as violation:
                self.violations.append(violation)
                return Reply(400, repr(violation).encode())

    def wait_until(self, condition):
        with self.changed:
            assert self.changed.wait_for(lambda: condition() or self.violations, PATIENCE_S)
            assert self.violations == []
            return list(self.uploads)

    def wait_for(self, count):
        """The uploads, once there are that many."""
        return self.wait_until(lambda: len(self.uploads) >= count)


def form_parts(request):
    """Each as (its headers, its contents)."""
    boundary = re.fullmatch(r"multipart/form-data; boundary=([\w-]{1,70})",
                            request.headers["Content-Type"])[1]
    before, *parts, after = (b"\r\n" + request.body).split(b"\r\n--" + boundary.encode())
    assert (before, after) == (b"", b"--\r\n")
    return [(head.decode().split("\r\n")[1:], contents)
            for head, contents in (part.split(b"\r\n\r\n", 1) for part in parts)]


def utc_seconds(text):
    whole, fraction = re.fullmatch(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d{9})Z", text).groups()
    return datetime.datetime.fromisoformat(f"{whole}+00:00").timestamp() + float(fraction)


class Datadog(Backend):
    """The agent; or with `api_key`, the intake."""

    SUCCESS = 202
    HEADERS = ["dd-evp-origin", "dd-evp-origin-version", "dd-api-key", "datadog-container-id",
               "datadog-entity-id", "datadog-external-env"]
    TYPES = {"cpu-time": "nanoseconds", "cpu-samples": "count", "wall-time": "nanoseconds",
             "wall-samples": "count", "alloc-space": "bytes", "alloc-samples": "count",
             "inuse-space": "bytes", "inuse-objects": "count"}
    LABELS = {"process_id", "thread id", "thread_name", "process_name", "container_id"}

    def __init__(self, api_key=None, **options):
        self.api_key = api_key
        super().__init__(**options)

    def parse(self, request):
        if request.path != ("/api/v2/profile" if self.api_key else "/profiling/v1/input"):
            raise Reply(404)
        if self.api_key and request.headers["DD-API-KEY"] != self.api_key:
            raise Reply(403, b'{"errors": ["Forbidden"]}')
        assert request.headers["DD-API-KEY"] == self.api_key
        assert request.headers["DD-EVP-ORIGIN"] and request.headers["DD-EVP-ORIGIN-VERSION"]
        (event_head, event), (profile_head, packed) = form_parts(request)
        disposition = 'Content-Disposition: form-data; name="{}"; filename="{}"'.format
        assert event_head == [disposition("event", "event.json"), "Content-Type: application/json"]
        assert profile_head == [disposition("profile.pprof", "profile.pprof")]

        event = json.loads(event.decode())
        assert (event["attachments"], event["family"], event["version"]) == (
            ["profile.pprof"], "native", "4")
        start, end = utc_seconds(event["start"]), utc_seconds(event["end"])
        assert start <= end
        tags = {}
        for tag in event["tags_profiler"].split(","):
            assert len(tag) <= 200 and re.fullmatch(r"[A-Za-z][\w./-]*:[\w:./-]+", tag, re.A), tag
            key, value = tag.split(":", 1)
            tags[key] = f"{tags[key]},{value}" if key in tags else value
        assert tags["language"] == "native"
        assert {"service", "profiler_version", "runtime-id", "profile_seq"} <= set(tags)

        assert packed.startswith(b"\x28\xb5\x2f\xfd")  # the program would also take gzip
        profile = Profile(subprocess.run(["zstd", "-dc"], input=packed, capture_output=True,
                                         check=True).stdout)
        assert profile.types.items() <= self.TYPES.items(), profile.types
        for sample in profile.samples:
            assert set(sample.labels) <= self.LABELS
            assert all(isinstance(value, str) for value in sample.labels.values())
        return Upload(request.headers, tags, start, end, profile)


class Pyroscope(Backend):
    """With its default limits. `basic` is "user:password"."""

    SUCCESS = 200
    HEADERS = ["authorization", "x-scope-orgid"]
    MOST_SAMPLES, BURST = 16000, 2_000_000
    OWN_LABELS = 9  # the server adds the name, the types and units, and so on

    def __init__(self, tenant=None, basic=None, token=None, **options):
        self.tenant = tenant
        self.authorization = (f"Basic {base64.b64encode(basic.encode()).decode()}" if basic
                              else token and f"Bearer {token}")
        super().__init__(**options)

    def parse(self, request):
        path, _, query = request.path.partition("?")
        if path not in ("/ingest", "/pyroscope/ingest"):
            raise Reply(404)
        if request.headers["Authorization"] != self.authorization:
            raise Reply(401, b"invalid authentication credentials")
        if request.headers["X-Scope-OrgID"] != self.tenant:
            raise Reply(401, b"no org id")
        assert re.fullmatch(r"[\w.~%&=-]+", query, re.A), query
        pairs = urllib.parse.parse_qsl(query, strict_parsing=True, errors="strict")
        assert sorted(key for key, _ in pairs) == ["format", "from", "name", "spyName", "until"]
        query = dict(pairs)
        assert query["format"] == "pprof" and "multipart" not in request.headers["Content-Type"]
        application, labels = re.fullmatch(r"([\w./-]+)\{([^{}]*)\}", query["name"], re.A).groups()
        tags = {"service_name": application}
        for label in labels.split(",") if labels else []:
            key, value = re.fullmatch(r"([A-Za-z][\w.]*)=([^=]{1,2048})", label, re.A).groups()
            assert key.replace(".", "_") not in [known.replace(".", "_") for known in tags]
            tags[key] = value
        assert len(tags) - 1 + self.OWN_LABELS <= 30

        profile = Profile(gzip.decompress(request.body))
        assert len(profile.samples) <= self.MOST_SAMPLES and len(profile.plain) <= self.BURST
        assert not any("-" in name for name in profile.types)
        # One name is chosen for the whole upload.
        kinds = {re.match("wall|cpu|alloc_|inuse_", name)[0].replace("inuse", "alloc")
                 for name in profile.types if name != "samples"}
        assert len(kinds) == 1
        for sample in profile.samples:
            # The server would drop these silently, and make a series of each label.
            assert min(sample.values.values()) >= 0 and any(sample.values.values())
            assert not sample.labels
        assert re.fullmatch(r"\d{10} \d{10}", f"{query['from']} {query['until']}")
        start, end = int(query["from"]), int(query["until"])
        assert start <= end and profile.start_ns // 10**9 == start
        if not -3600 <= start - time.time() <= 600:
            raise Reply(422, b"profile is outside of the ingestion window")
        return Upload(request.headers, tags, start, end, profile)
