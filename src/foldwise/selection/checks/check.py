"""One check's outcome."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from foldwise.messages import Message


@dataclass(frozen=True)
class Check:
    code: str
    status: Literal["pass", "warn", "skipped"]
    columns: tuple[str, ...]
    message: Message

    def to_dict(self, lang: str | None = None) -> dict[str, Any]:
        return {
            "code": self.code,
            "status": self.status,
            "columns": list(self.columns),
            "message": self.message.text(lang),
        }


def passed(code: str, message: Message) -> Check:
    return Check(code, "pass", (), message)


def skipped(code: str, message: Message) -> Check:
    return Check(code, "skipped", (), message)


def warned(code: str, message: Message, columns: Iterable[str] = ()) -> Check:
    return Check(code, "warn", tuple(columns), message)
