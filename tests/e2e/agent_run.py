"""Runs `dprof agent` and `dprof upload` so that nothing is sent to a place that no test set up.

Without a destination both send to localhost:8126, and DD_* variables name other places. So the
environment has only the variables that a test passes, and a run that names no destination is
refused. The `agent` fixture gives an Agent.
"""
import os
import re
import urllib.parse

from harness import require_sampling

# Each of these takes the place of the default destination.
OTHER_DESTINATIONS = {"--trace-dir", "--listen"}
SENDING_NOTHING = {"--help", "-h", "--dry-run"}


def is_local(url):
    """Whether it is a unix socket, or a port on the loopback interface other than the default."""
    if url.startswith(("/", "unix://")):
        return not re.match(r"(unix://)?(/var)?/run/", url)
    parts = urllib.parse.urlsplit(url if "://" in url else f"//{url}")
    return parts.hostname in ("127.0.0.1", "::1", "localhost") and parts.port not in (None, 8126)


def options_of(arguments):
    """Each option before `--`, with dashes for underscores, and the word that may be its value."""
    words = [os.fsdecode(word) if isinstance(word, bytes) else str(word) for word in arguments]
    words = words[:words.index("--")] if "--" in words else words
    for word, following in zip(words, words[1:] + [""]):
        if word.startswith("-"):
            name, equals, value = word.partition("=")
            yield name.replace("_", "-"), value if equals else following


def check_destination(arguments, env):
    options = list(options_of(arguments))
    names = {name for name, _ in options}
    if names & SENDING_NOTHING:
        return

    def given(variable, *flags):
        values = [value for name, value in options if name in flags]
        return values[-1] if values else env.get(variable)

    url = given("DD_TRACE_AGENT_URL", "-U", "--url")
    if names & {"-H", "--host"} and not names & {"-U", "--url"}:
        url = None
    host = given("DD_AGENT_HOST", "-H", "--host")
    port = given("DD_TRACE_AGENT_PORT", "-P", "--port")
    if given("DD_PROFILING_AGENTLESS", "--agentless"):
        assert url, "without --url, this would go to the intake"
    if not url and (host or port):
        url = f"{host or 'localhost'}:{port or 8126}"
    urls = list(filter(None, [url, given("DPROF_PYROSCOPE_URL", "--pyroscope")]))
    assert all(map(is_local, urls)), f"{urls} are not all servers that a test started"
    is_named = urls or names & OTHER_DESTINATIONS or env.get("DPROF_LISTEN")
    assert is_named, "name a destination that the test set up"


class Agent:
    """Takes the keywords of Dprof.start_program. Put `--` before the service's command."""

    def __init__(self, dprof):
        self.dprof = dprof
        self.folder = dprof.folder
        assert not [name for name in dprof.environment if name.startswith(("DD_", "DPROF_"))]

    def start(self, *arguments, command="agent", before=(), **options):
        """`before` are words in front of dprof, such as those of unshare."""
        check_destination(arguments, options.get("env") or {})
        if command == "agent":
            require_sampling()
        return self.dprof.start_program(*before, self.dprof.binary, command, *arguments, **options)

    def finish(self, process, status=0, input=None):
        return self.dprof.finish(process, status, input)

    def run(self, *arguments, status=0, **options):
        return self.finish(self.start(*arguments, **options), status)

    def upload(self, *arguments, **options):
        return self.run(*arguments, command="upload", **options)

    def error(self, *arguments, status=125, **options):
        """The message of a run that must fail with one line and no output."""
        result = self.run(*arguments, status=status, **options)
        assert re.fullmatch(r"dprof: .+\n", result.err)
        assert not result.stdout
        return result.err
