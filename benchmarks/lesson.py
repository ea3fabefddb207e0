"""The lesson's size, and the time that it takes to make."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import FOLDWISE, run_process, verdict

if __name__ == "__main__":
    peer = run_process(sys.executable, "-c", "import sklearn.linear_model")
    for lang in ("en", "zh"):
        with tempfile.TemporaryDirectory() as folder:
            made = run_process(*FOLDWISE, "lesson", "--out", folder, "--lang", lang)
            megabytes = (Path(folder) / "lesson.html").stat().st_size / 1e6
        detail = f"{made.cpu:.1f} s of CPU, {made.cpu / peer.cpu:.1f} times the import of scikit-learn"
        verdict(f"lesson.html in {lang}, MB", megabytes, at_most=8, detail=detail)
