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
        wait_until(self.socket.exists)
        settings = [f"{name}={value}" for name, value in (env or {}).items()]
        script = f"dprof() {{ {shlex.quote(str(dprof.binary))} \"$@\"; }}; {command}; exec cat"
        self.run("new-session", "-d", "-x", columns, "-y", rows, "env", *settings, "sh", "-c",
                 script)

    def run(self, *arguments):
        return self.dprof.run_program("tmux", "-u", "-N", "-S", self.socket, *arguments).out

    def screen(self, *options):
        return self.run("capture-pane", "-p", *options)

    def wait_for(self, text):
        """The screen, once it shows the text."""
        wait_until(lambda: text in self.screen())
        return self.screen()

    def press(self, *keys):
        self.run("send-keys", *keys)
