"""`itertools`."""


def chain(*parts: Any) -> Any:
    for part in parts:
        yield from part


chain.from_iterable = lambda parts: chain(*parts)


def pairwise(items: Any) -> Any:
    seen = list(items)
    return zip(seen, seen[1:])


def filterfalse(test: Any, items: Any) -> Any: return (item for item in items if not (item if test is None else test(item)))
def starmap(function: Any, rows: Any) -> Any: return (function(*row) for row in rows)
def compress(items: Any, flags: Any) -> Any: return (item for item, flag in zip(items, flags) if flag)


def islice(items: Any, *bounds: Any) -> Any:
    start, end, step = (0, bounds[0], 1) if len(bounds) == 1 else (bounds[0] or 0, bounds[1], (*bounds, 1)[2] or 1)
    if host.is_open(items) or end is None:
        return iter(list(items)[start:end:step])
    taken = []
    for item in items if end else ():
        taken.append(item)
        if len(taken) >= end:
            break
    return iter(taken[start::step])


def count(start: int = 0, step: int = 1) -> Any:
    while True:
        yield start
        start += step


def repeat(item: Any, times: Any = None) -> Any:
    for _ in count() if times is None else range(times):
        yield item


def takewhile(test: Any, items: Any) -> Any:
    for item in items:
        if not test(item):
            break
        yield item


def dropwhile(test: Any, items: Any) -> Any:
    dropping = True
    for item in items:
        dropping = dropping and test(item)
        if not dropping:
            yield item


def groupby(items: Any, key: Any = None) -> Any:
    groups = []
    for item in items:
        mark = item if key is None else key(item)
        if not groups or groups[-1][0] != mark:
            groups.append((mark, []))
        groups[-1][1].append(item)
    return ((mark, iter(group)) for mark, group in groups)


def product(*parts: Any, repeat: int = 1) -> Any:
    rows = [()]
    for part in [list(part) for part in parts] * repeat:
        rows = [(*row, item) for row in rows for item in part]
    return iter(rows)


def combinations(items: Any, size: int) -> Any:
    seen = list(items)
    return iter([(first, *rest) for at, first in enumerate(seen) for rest in combinations(seen[at + 1:], size - 1)] if size else [()])


def zip_longest(*parts: Any, fillvalue: Any = None) -> Any:
    columns = [list(part) for part in parts]
    longest = max(len(column) for column in columns)
    return zip(*[column + [fillvalue] * (longest - len(column)) for column in columns])


def accumulate(items: Any, func: Any = lambda left, right: left + right) -> Any:
    totals = []
    for item in items:
        totals.append(func(totals[-1], item) if totals else item)
    return iter(totals)
