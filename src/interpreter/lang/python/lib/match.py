"""The result of a search. The evaluator fills in its attributes."""
import re


class Match:
    def __getitem__(self, group: Any) -> Any: return self._groups[self._names.get(group, group)]
    def group(self, first: Any = 0, *more: Any) -> Any: return tuple(self[at] for at in (first, *more)) if more else self[first]
    def groups(self, default: Any = None) -> tuple: return tuple(default if text is None else text for text in self._groups[1:])
    def groupdict(self, default: Any = None) -> dict: return {name: default if self[name] is None else self[name] for name in self._names}
    @property
    def lastgroup(self) -> Any: return next((name for name, at in self._names.items() if at == self.lastindex), None)
    def span(self, group: Any = 0) -> tuple: return self._spans[self._names.get(group, group)]
    def start(self, group: Any = 0) -> int: return self.span(group)[0]
    def end(self, group: Any = 0) -> int: return self.span(group)[1]

    @property
    def lastindex(self) -> Any:
        """The group that closed last: of those that end together, the outermost."""
        matched = [at for at in range(1, len(self._groups)) if self._groups[at] is not None]
        return max(matched, key=lambda at: self._spans[at][1], default=None)

    def expand(self, template: str) -> str:
        def piece(escape: Match) -> str:
            group = escape[1] or escape[2]
            if group is None:
                return {"n": "\n", "t": "\t", "r": "\r", "\\": "\\"}.get(escape[3], escape[0])
            return self[int(group) if group.isdigit() else group] or ""
        return re.sub(r"\\(?:(\d\d?)|g<(\w+)>|(.))", piece, template)
