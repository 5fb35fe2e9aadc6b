"""Compiles the targets in tests/programs, each once for each set of flags."""
import shutil
import subprocess
from pathlib import Path

from harness import ROOT, require

COMPILERS = {".c": "gcc", ".S": "gcc", ".cpp": "g++"}


class Programs:
    def __init__(self, folder):
        self.folder = folder
        self.sources = Path(shutil.copytree(ROOT / "tests/programs", folder / "src"))
        for path in [self.sources, *self.sources.rglob("*")]:
            path.chmod(0o755 if path.is_dir() else 0o644)
        self.built = {}

    def build(self, source, *flags, compiler=None, name=None):
        """The path of the program, shared by all tests: copy it before changing it.

        It is compiled with -O2 -g and then `flags`, which may name further sources.
        """
        key = (source, flags, compiler, name)
        if key not in self.built:
            folder = self.folder / str(len(self.built))
            folder.mkdir(exist_ok=True)
            program = folder / (name or Path(source).stem)
            command = [require(compiler or COMPILERS[Path(source).suffix]), "-O2", "-g", "-pthread",
                       "-D_GNU_SOURCE", "-o", program, self.sources / source, *flags]
            result = subprocess.run(command, cwd=self.sources, capture_output=True, text=True,
                                    errors="replace")
            assert result.returncode == 0, result.stderr
            self.built[key] = program
        return self.built[key]

    def line_of(self, source, marker):
        """The number of the one line that holds `marker`."""
        lines = (self.sources / source).read_text().splitlines()
        (number,) = [number for number, line in enumerate(lines, 1) if marker in line]
        return number
