"""What a combinations job means, worked out by Python's own eval over itertools."""

import itertools
import math

import numpy as np

FUNCTIONS = {
    **vars(math),
    "pow": pow,
    "combinations": itertools.combinations,
    "pairwise": itertools.pairwise,
    "popcount": lambda x: (x % 2**64).bit_count(),
    "lerp": lambda a, b, t: a + t * (b - a),
}


class Array(list):
    """Nested lists that also take a[i, j]."""

    def __getitem__(self, index):
        if isinstance(index, tuple):
            return self[index[0]][index[1]]
        return super().__getitem__(index)


class FaultError(Exception):
    """A formula raised an exception for the tuple in args[0]."""


def job_of(space, **keys):
    return {"job": "combinations", "space": space, **keys}


def plain_tuples(space):
    kind, items = space.get("type", "combinations"), range(space["n"])
    if kind == "product":
        return itertools.product(items, repeat=space["k"])
    return getattr(itertools, kind)(items, space.get("k"))


def axis_choices(axis):
    """Pairs of the indices that an axis adds to the tuple and the value of its name."""
    if isinstance(axis, dict):
        return [(items, items) for items in plain_tuples(axis)]
    return [((i,), x) for i, x in enumerate(range(axis) if isinstance(axis, int) else axis)]


def tuples_with_names(space):
    if "axes" not in space:
        yield from ((c, {"n": space["n"]}) for c in plain_tuples(space))
        return
    for choice in itertools.product(*map(axis_choices, space["axes"].values())):
        indices, values = zip(*choice, strict=True)
        yield sum(indices, ()), dict(zip(space["axes"], values, strict=True))


def score_key(job):
    return next((key for key in ("maximize", "minimize", "score") if key in job), None)


def matches_of(job):
    """(position, tuple, score, the values under let) for each match, and the count of tuples."""
    data = {k: Array(v) if isinstance(v, list) else v for k, v in job.get("data", {}).items()}
    lets = {name: compile(text, name, "eval") for name, text in job.get("let", {}).items()}
    where = compile(job.get("where", "True"), "where", "eval")
    score = compile(job.get(score_key(job), "0"), "score", "eval")
    window = job.get("range", {})
    tuples = itertools.islice(
        tuples_with_names(job["space"]), window.get("start"), window.get("stop")
    )
    matches, position = [], -1
    for position, (c, names) in enumerate(tuples):
        scope = {**FUNCTIONS, "c": c, "k": len(c), **data, **names}
        try:
            for name, code in lets.items():
                scope[name] = eval(code, scope)
            if eval(where, scope):
                matches.append(
                    (position, c, eval(score, scope), {name: scope[name] for name in lets})
                )
        except (IndexError, ZeroDivisionError, ValueError) as error:
            raise FaultError(c) from error
    return matches, position + 1


def assert_agrees(result, job, expected=None):
    """Checks every part of a result, exactly."""
    matches, evaluated = expected or matches_of(job)
    root = result.attrs[""]
    scored = [match for match in matches if not math.isnan(match[2])]
    assert (root["evaluated"], root["matched"]) == (evaluated, len(matches))
    assert root["undefined"] == len(matches) - len(scored)
    if score_key(job) is None:
        limit = job.get("limit", len(matches))
        assert result["tuples"].tolist() == [list(match[1]) for match in matches[:limit]]
        assert root.get("truncated", False) == (limit < len(matches))
    elif score_key(job) != "score":
        sign = -1 if "maximize" in job else 1
        best = sorted(scored, key=lambda match: sign * match[2])[: job.get("keep", 10)]
        assert result["best/positions"].tolist() == [match[0] for match in best]
        assert result["best/tuples"].tolist() == [list(match[1]) for match in best]
        assert result["best/scores"].tolist() == [match[2] for match in best]
        for name in job.get("let", {}):
            stored = result[f"best/values/{name}"].tolist()
            assert stored == np.array([match[3][name] for match in best]).tolist()
    if "histogram" in job:
        scores = np.array([match[2] for match in scored], dtype=float)
        counts, edges = np.histogram(scores, **job["histogram"])
        assert result["histogram/counts"].tolist() == counts.tolist()
        assert result["histogram/edges"].tolist() == edges.tolist()
        assert root["below"] == np.sum(scores < edges[0])
        assert root["above"] == np.sum(scores > edges[-1])


def assert_same_results(a, b):
    assert a.keys() == b.keys()
    for name in a:
        assert a[name].dtype == b[name].dtype, name
        assert a[name].tolist() == b[name].tolist(), name
    for name in ("evaluated", "matched", "undefined", "below", "above", "truncated"):
        assert a.attrs[""].get(name) == b.attrs[""].get(name), name
