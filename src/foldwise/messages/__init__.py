"""Every sentence that a person reads, by code, in each language."""

from foldwise.messages.catalogue import LANGUAGES, resolve_language
from foldwise.messages.message import InputError, Message, Progress, format_number, nearest, say

__all__ = [
    "LANGUAGES",
    "InputError",
    "Message",
    "Progress",
    "format_number",
    "nearest",
    "resolve_language",
    "say",
]
