"""Cuts a line into words that know their column, whatever a word processor or a web page did to it."""

import itertools
import re
from collections.abc import Callable
from typing import TypeVar

from tbtui.errors import UsageError

T = TypeVar("T")

# Each stands for one character, so that columns stay true.
_PLAIN = str.maketrans(
    dict.fromkeys("‐‑‒–—―−﹣－\u00ad", "-")
    | dict.fromkeys("→⟶➔➜➝➞⇒⟹＞›\uf0e0", ">")
    | dict.fromkeys("（）\u200b\u200c\u200d\u2060\ufeff", " ")
)
_FILLER = re.compile(r"&gt;|=(?=>)|(?<=\))[,;]")
_COMMENT = re.compile(r"#|//|^\s*;")
# A colon after a rank is how tbtui names devices. A minus that opens a word is a sign, not half an arrow.
# The bound is beyond any word that is valid, and keeps the search's memory small.
_WORD = re.compile(r"\+[0-9]*|(?:(?<![^\s(])-(?=[0-9]))?(?:[Rr][0-9]+:|\[[^\[\]]*\]|[^\s()>:+-]){1,65536}")
_MOST_PROSE_WORDS = 10_000


class Scanner:
    def __init__(self, line: str, where: str) -> None:
        """`where` is the file and the line's number."""
        self.where = where
        plain = _FILLER.sub(lambda found: " " * len(found[0]), line if line.isascii() else line.translate(_PLAIN))
        self.text = _COMMENT.split(plain, maxsplit=1)[0].rstrip()
        self._matches = _WORD.finditer(self.text)
        self._advance()

    def take(self, read: Callable[[str], T], what: str) -> T:
        """Reads the next word. Its errors get its position."""
        if not self.word:
            cure = " Put the test in quotes, or the shell takes each > for its own." * self.text.endswith("-")
            raise self.error(f"The line ends where {what} should be.{cure}")
        try:
            value = read(self.word)
        except UsageError as error:
            raise self.error(str(error)) from None
        self._advance()
        return value

    def rest(self) -> list[str]:
        """The words not yet taken, which uses them up."""
        later = itertools.islice(self._matches, _MOST_PROSE_WORDS)
        return [self.word, *(match[0] for match in later)] if self.word else []

    def follows(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """What comes right after the next word."""
        return pattern.match(self.text, self.column - 1 + len(self.word))

    def error(self, message: str, column: int | None = None) -> UsageError:
        return UsageError(f"{self.where}:{column or self.column}: {message}")

    def _advance(self) -> None:
        match = next(self._matches, None)
        self.word = match[0] if match else ""
        self.column = (match.start() if match else len(self.text)) + 1
