"""What the groups share: the settings, a private folder, the tools and the recordings."""
import os
import shutil
import tempfile
from pathlib import Path

from process import Failure

ORDINARY_UID = 65534
AS_ORDINARY_USER = ["setpriv", f"--reuid={ORDINARY_UID}", f"--regid={ORDINARY_UID}",
                    "--clear-groups"]


class Bench:
    def __init__(self, folder, dprof, runs, cap):
        self.folder, self.runs, self.cap = folder, runs, cap
        self.pairs = 4 * runs  # for differences that are smaller than the noise of one run
        self.is_root = os.geteuid() == 0
        self._kept = {}
        folder.chmod(0o755)
        self.tools = dprof.parent  # those of tests/tools
        self.dprof = self._install(dprof)
        self.perf = ["perf", "--buildid-dir", folder / "buildid"]
        os.environ.update(XDG_CACHE_HOME=str(folder / "cache"), PERF_CONFIG=os.devnull, LC_ALL="C")
        os.environ.pop("DEBUGINFOD_URLS", None)

    def _install(self, dprof):
        """An ordinary user can run the copy, and a rebuild meanwhile does not change it."""
        copy = self.folder / "dprof"
        try:
            shutil.copyfile(dprof, copy)
        except OSError as error:
            raise Failure(f"{dprof}: {error.strerror}; try 'make bench'") from None
        copy.chmod(0o755)
        shutil.copy(dprof.with_name("libdprof.so"), self.folder)
        return copy

    def new_folder(self, ordinary_user=False):
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        if ordinary_user:
            os.chown(folder, ORDINARY_UID, ORDINARY_UID)
        return folder

    def empty_cache(self):
        if (self.folder / "cache").exists():
            shutil.rmtree(self.folder / "cache")

    def once(self, make, *arguments):
        """make(bench, *arguments), kept for whichever group asks next."""
        key = (make, arguments)
        if key not in self._kept:
            self._kept[key] = make(self, *arguments)
        return self._kept[key]
