"""`shlex`."""
import re

_PLAIN = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"


class shlex:
    def __init__(self, instream: str, posix: bool = False, punctuation_chars: Any = False) -> None:
        self._text, self._at, self._pushed, self.posix = instream, 0, [], posix
        self.punctuation_chars = "();<>|&" if punctuation_chars is True else punctuation_chars or ""
        self.wordchars = _PLAIN + ("~-./*?=" if punctuation_chars else "")
        self.whitespace, self.whitespace_split, self.commenters = " \t\r\n", False, "#"
        self.quotes, self.escape, self.eof = "'\"", "\\", None if posix else ""

    def __iter__(self) -> Any:
        if host.is_open(self._text):
            return host.derive("the words", self._text)
        tokens = []
        while (token := self.get_token()) != self.eof:
            tokens.append(token)
        return tokens

    def push_token(self, token: str) -> None: self._pushed.append(token)
    def _peek(self) -> str: return self._text[self._at:self._at + 1]

    def _take(self, letters: str, inside: bool = True) -> str:
        """The longest run of letters that are, or are not, among these."""
        if not letters and inside:
            return ""
        run = re.compile(f"[{'' if inside else '^'}{re.escape(letters)}]*").match(self._text, self._at)[0]
        self._at += len(run)
        return run

    def _escaped(self) -> str:
        self._at += 2
        if self._at > len(self._text):
            raise ValueError("No escaped character")
        return self._text[self._at - 1]

    def _quoted(self, quote: str) -> str:
        self._at += 1
        escapes = self.escape if self.posix and quote == '"' else ""
        text = self._take(quote + escapes, False)
        while self._peek() != quote:
            if not self._peek():
                raise ValueError("No closing quotation")
            letter = self._escaped()
            text += (letter if letter in quote + escapes else "\\" + letter) + self._take(quote + escapes, False)
        self._at += 1
        return text

    def get_token(self) -> Any:
        if self._pushed:
            return self._pushed.pop()
        self._take(self.whitespace)
        while (first := self._peek()) and first in self.commenters:
            self._skip_line()
            self._take(self.whitespace)
        if not first:
            return self.eof
        if first in self.punctuation_chars:
            return self._take(self.punctuation_chars)
        if first in self.quotes and not self.posix:
            return first + self._quoted(first) + first
        if self.whitespace_split or first in self.wordchars or (self.posix and first in self.quotes + self.escape):
            return self._word()
        self._at += 1
        return first

    def _skip_line(self) -> None:
        self._take("\n", False)
        self._at += 1

    def _word(self) -> str:
        special = self.quotes + self.escape if self.posix else ""
        stops, word = self.whitespace + self.commenters + self.punctuation_chars + special, ""
        while True:
            word += self._take(stops, False) if self.whitespace_split else self._take(self.wordchars + ("" if self.posix else self.quotes))
            letter = self._peek()
            if letter and letter in special:
                word += self._quoted(letter) if letter in self.quotes else self._escaped()
                continue
            if letter and letter in self.commenters and letter not in self.whitespace:
                self._skip_line()
                if not self.posix:
                    continue
            return word


def split(text: str, comments: bool = False, posix: bool = True) -> list:
    if not comments and not host.is_open(text) and not re.search(r"""['"\\]|[^ -~\t\r\n]""", text):
        return text.split()
    lexer = shlex(text, posix)
    lexer.whitespace_split, lexer.commenters = True, "#" if comments else ""
    return lexer.__iter__()


def quote(word: str) -> str:
    if not host.is_open(word) and re.fullmatch(r"[\w@%+=:,./-]+", word):
        return word
    return "'" + (word if host.is_open(word) else word.replace("'", "'\"'\"'")) + "'"


def join(words: list) -> str: return " ".join(quote(word) for word in words)
