"""The result of a search. The evaluator fills in its attributes."""
import re


class Match:
    def __getitem__(self, group: Any) -> Any: return self._groups[self._names.get(group, group)]
    def group(self, first: Any = 0, *more: Any) -> Any: return tuple(self[at] for at in (first, *more)) if more else self[first]
    def groups(self, default: Any = None) -> tuple: return tuple(default if text is None else text for text in self._groups[1:])
    def groupdict(self) -> dict: return {name: self[name] for name in self._names}
    def span(self, group: Any = 0) -> tuple: return self._spans[self._names.get(group, group)]
    def start(self, group: Any = 0) -> int: return self.span(group)[0]
    def end(self, group: Any = 0) -> int: return self.span(group)[1]

    @property
    def lastindex(self) -> Any:
        return next((at for at in range(len(self._groups) - 1, 0, -1) if self._groups[at] is not None), None)

    def expand(self, template: str) -> str:
        def piece(escape: Match) -> str:
            group = escape[1] or escape[2]
            if group is None:
                return {"n": "\n", "t": "\t", "r": "\r", "\\": "\\"}.get(escape[3], escape[0])
            return self[int(group) if group.isdigit() else group] or ""
        return re.sub(r"\\(?:(\d\d?)|g<(\w+)>|(.))", piece, template)
