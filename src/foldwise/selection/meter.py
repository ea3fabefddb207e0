"""Progress as a share of the work, whose total is only learned along the way."""

from foldwise.messages import Message, Progress

FINISHING_SHARE = 0.2  # Of the search's effort: the refit, the curves and the report.


class Meter:
    def __init__(self, progress: Progress | None) -> None:
        self._progress = progress
        self._done = self._left = self._share = 0.0

    def expect(self, effort: float) -> None:
        self._left = effort

    def advance(self, doing: Message, effort: float = 0.0) -> None:
        self._done += effort
        self._left = max(self._left - effort, 0.0)
        total = (self._done + self._left) * (1 + FINISHING_SHARE)
        self.show(doing, self._done / total if total else 0.0)

    def show(self, doing: Message, share: float) -> None:
        self._share = max(self._share, share)
        if self._progress is not None:
            self._progress(doing, self._share)
