"""A real terminal emulator, for tests of what a person would see."""
import shlex

from harness import require
from recording import wait_until


class Tmux:
    """One window on a server of its own, running a shell command as dprof's user."""

    def __init__(self, dprof, command, columns=80, rows=24, env=None):
        self.dprof = dprof
        self.socket = dprof.folder / f"tmux-{len(dprof.processes)}"
        # In the foreground, so that the server ends with the test's other processes.
        dprof.start_program(require("tmux"), "-S", self.socket, "-f", "/dev/null", "-D",
                            env={"SHELL": "/bin/sh"})
        # The socket exists a moment before it is listened on.
        wait_until(lambda: self.ask("list-sessions", status=None).status == 0)
        settings = [f"{name}={value}" for name, value in (env or {}).items()]
        script = f"dprof() {{ {shlex.quote(str(dprof.binary))} \"$@\"; }}; {command}; exec cat"
        self.run("new-session", "-d", "-x", columns, "-y", rows, "env", *settings, "sh", "-c",
                 script)

    def ask(self, *arguments, **options):
        return self.dprof.run_program("tmux", "-u", "-N", "-S", self.socket, *arguments, **options)

    def run(self, *arguments):
        return self.ask(*arguments).out

    def screen(self, *options):
        return self.run("capture-pane", "-p", *options)

    def wait_for(self, text):
        """The screen, once it shows the text."""
        return wait_until(lambda: text in (screen := self.screen()) and screen)

    def press(self, *keys):
        self.run("send-keys", *keys)
