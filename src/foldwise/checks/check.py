"""One check's outcome."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from foldwise.messages import Message

# How grave a warning is: the score is probably too good; it is worth a look; foldwise has dealt with it.
Gravity = Literal["flatters", "look", "notice"]


@dataclass(frozen=True)
class Check:
    code: str
    status: Literal["pass", "warn", "skipped"]
    columns: tuple[str, ...]
    message: Message
    gravity: Gravity = "look"  # Only a warning has one.

    def to_dict(self, lang: str | None = None) -> dict[str, Any]:
        return {
            "code": self.code,
            "status": self.status,
            "gravity": self.gravity if self.status == "warn" else None,
            "columns": list(self.columns),
            "message": self.message.text(lang),
        }


def passed(code: str, message: Message) -> Check:
    return Check(code, "pass", (), message)


def skipped(code: str, message: Message) -> Check:
    return Check(code, "skipped", (), message)


def warned(code: str, gravity: Gravity, message: Message, columns: Iterable[str] = ()) -> Check:
    return Check(code, "warn", tuple(columns), message, gravity)
