"""Searches that do not count: brute force on small spaces, and published optima on large ones."""

import itertools
import json
import math
import os
import statistics
from itertools import combinations, pairwise

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from processes import Background

NAMES = {"combinations": combinations, "pairwise": pairwise, **vars(math), **vars(statistics)}
SPACES = [
    ("permutations", 7, 7),
    ("permutations", 8, 4),
    ("combinations", 14, 5),
    ("combinations_with_replacement", 8, 5),
    ("product", 2, 11),
    ("product", 5, 5),
]
SCORES = [
    "sum(D[c[i - 1], c[i]] for i in range(k))",
    "sum(S[a, b] for a, b in pairwise(c)) + w[c[1]]",
    "sum(S[a, b] for a, b in combinations(c, 2))",
    "sum(D[i, j] * S[c[i], c[j]] for i in range(k) for j in range(k))",
    "sum(D[i, c[i]] for i in range(k)) / 4 - 3",
    "(sum(w[i] for i in c) - 2) ** 2 - 2 * sum(v[i] for i in c)",
    "sum(G[a, b] for a, b in pairwise(c))",
    "sum(w[i] for i in c) + max(v[i] for i in c)",
    "median(w[i] for i in c) + len(set(v[i] for i in c)) + sorted(c + (3,))[1] + c.count(1)",
]
FILTERS = [
    "True",
    "sum(v[i] for i in c) <= 4 * k",
    "sum(v[i] > 3 for i in c) == 2 and c[0] < c[-1]",
    "sum(S[a, b] for a, b in pairwise(c)) > 0 and (c[1] + c[2]) % 3 != 0",
]


def random_problem(seed):
    """Its numbers are quarters, so that sums are exact in any order, and tie often."""
    random = np.random.default_rng(seed)
    kind, n, k = SPACES[seed % len(SPACES)]
    scale = random.choice([1, 0.25]).item()
    D = random.integers(-9, 10, (14, 14)) * (1 if scale == 1 else scale)
    gaps = np.where(random.random(D.shape) < 0.2, random.choice([np.inf, -np.inf]), D)
    data = {"D": D, "S": D + D.T, "G": gaps, "w": D[0], "v": random.integers(1, 9, 14)}
    job = {"job": "combinations", "space": {"type": kind, "n": n, "k": k}, "count_matches": False}
    job["data"] = {name: values.tolist() for name, values in data.items()}
    job["where"] = FILTERS[random.integers(len(FILTERS))]
    job["keep"] = random.choice([1, 7, 300]).item()
    goal, score = (
        random.choice(["maximize", "minimize"]).item(),
        SCORES[seed // len(SPACES) % len(SCORES)],
    )
    walk = (
        itertools.product(range(n), repeat=k)
        if kind == "product"
        else getattr(itertools, kind)(range(n), k)
    )
    where, value = (
        eval(f"lambda c: {text}", {**NAMES, **data, "k": k}) for text in (job["where"], score)
    )
    sign = -1 if goal == "maximize" else 1
    ranked = sorted((sign * value(c), place, c) for place, c in enumerate(walk) if where(c))
    return {**job, goal: score}, [(sign * key, *rest) for key, *rest in ranked[: job["keep"]]]


@pytest.mark.parametrize("seed", range(54 * int(os.environ.get("SUNDER_SEEDS", 2))))
def test_random_problems_equal_brute_force(backend, seed):
    job, expected = random_problem(seed)
    result = backend.run(job, "--verify", ranks=3 if seed % 11 == 0 else 1)
    found = zip(
        result["best/scores"],
        result["best/positions"],
        map(tuple, result["best/tuples"]),
        strict=True,
    )
    assert list(found) == expected
    assert result.attrs[""]["optimal"] == 1 and "matched" not in result.attrs[""]


def test_scores_that_are_nan_are_left_out(backend):
    w = [3, -1, 4, 1, -5, 9, 2, 6, -5, 3, 5, 8, 9, 7]
    job = {"job": "combinations", "data": {"w": w}, "space": {"n": 14, "k": 5}, "keep": 500}
    result = backend.run(
        {**job, "minimize": "sum(floor(w[i]) + 0 * sqrt(w[i]) for i in c)", "count_matches": False}
    )
    assert list(result["best/scores"]) == sorted(map(sum, combinations([x for x in w if x > 0], 5)))


TOUR = {"job": "combinations", "space": {"type": "permutations", "n": {"rows": "D"}}, "keep": 1}
TOUR |= {"minimize": "sum(D[c[i - 1], c[i]] for i in range(n))", "count_matches": False}


@pytest.mark.parametrize(("name", "length"), [("gr17.tsp", 2085), ("gr21.tsp", 2707)])
def test_published_tours(backend, public_data, name, length):
    result = backend.run(
        {**TOUR, "data": {"D": {"file": str(public_data / name), "format": "tsplib"}}}
    )
    assert result["best/scores"].tolist() == [length] and result["best/tuples"][0, 0] == 0


@pytest.mark.parametrize(("n", "cost"), [(12, 578), (14, 1014)])
def test_published_assignments(sunder, public_data, n, cost):
    a, b = np.array((public_data / f"nug{n}.txt").read_text().split()[1:], int).reshape(2, n, n)
    job = {**TOUR, "data": {"A": a.tolist(), "D": b.tolist()}}
    job["minimize"] = "sum(A[i, j] * D[c[i], c[j]] for i in range(n) for j in range(n))"
    assert sunder.run(job)["best/scores"].tolist() == [cost]


def test_a_published_knapsack_of_100_items(backend, public_data):
    path = public_data / "knapPI_1_100_1000_1.txt"
    job = {"job": "combinations", "data": {"items": {"file": str(path), "skip": 1, "rows": ":100"}}}
    job |= {"space": {"type": "product", "n": 2, "k": 100}, "keep": 1}
    job |= {"where": "sum(x * item[1] for x, item in zip(c, items)) <= 995"}
    result = backend.run(
        {**job, "maximize": "sum(item[0] for x, item in zip(c, items) if x)"}, "--verify"
    )
    assert result["best/scores"].tolist() == [9147]
    assert int(result["best/positions"][0]) == int("".join(map(str, result["best/tuples"][0])), 2)


def test_stops_and_kills_change_nothing_and_show_the_best_with_a_bound(sunder):
    job = {
        "job": "combinations",
        "data": {"D": {"random": "normal", "shape": [75, 75]}},
        "keep": 50,
    }
    job |= {"space": {"n": 75, "k": 9}, "maximize": "sum(D[a, b] for a, b in combinations(c, 2))"}
    job["count_matches"] = False
    expected = sunder.run(job)
    sunder.output.unlink()
    with Background(sunder, job, "--checkpoint-every", "0.01s", "--threads", 1) as run:
        run.wait_for_checkpoint()
        run.process.kill()
    sunder.attempt(job, "--time-limit", "0.001s", "--threads", 1, code=75)
    shown = sunder.call("show", "job.h5").stdout
    assert float(shown.split("bound ")[1].split(";")[0]) >= expected["best/scores"][0]
    assert_array_equal(sunder.resume(job, ranks=3)["best/tuples"], expected["best/tuples"])


@pytest.mark.gpu
@pytest.mark.parametrize(("ranks", "threads"), [(1, 1), (1, 4), (3, 1)])
def test_a_gpu_finishes_a_proof_whose_bounds_rule_out_nothing(on_gpu, ranks, threads):
    """Only tuples of multiples of 11 score above 0, which no bound sees. A CPU would take hours."""
    job = {"job": "combinations", "space": {"n": 100, "k": 8}, "count_matches": False, "keep": 30}
    job["where"] = "sum(c) >= 40"
    job["maximize"] = "(sum(i * 7 % 11 for i in c) * 5 % 83 == 0) * (sum(c) * 37 % 101)"
    result = on_gpu.run(job, "--verify", "--threads", threads, ranks=ranks)
    scored = [(sum(c) * 37 % 101, c) for c in combinations(range(0, 100, 11), 8)]
    expected = sorted(scored, key=lambda one: -one[0])[:30]
    assert (
        list(zip(result["best/scores"], map(tuple, result["best/tuples"]), strict=True)) == expected
    )


@pytest.mark.parametrize(("n", "k"), [(60, 12), (300, 40)])
def test_the_first_matches_end_the_search(backend, n, k):
    job = {"job": "combinations", "space": {"n": n, "k": k}, "where": "sum(c) % 2 == 0", "limit": 3}
    expected = itertools.islice((c for c in combinations(range(n), k) if sum(c) % 2 == 0), 3)
    assert_array_equal(
        backend.run({**job, "count_matches": False}, "--verify")["tuples"], list(expected)
    )


def test_the_winner_across_lengths(sunder):
    job = {
        "job": "combinations",
        "space": {"n": 6, "k": [1, 3, 5]},
        "minimize": "abs(sum(c) - 8) + stdev(c + (1,)) // 9 + k / 8",
    }
    attributes = sunder.run(job).attrs[""]
    assert (attributes["best_k"], attributes["best_score"]) == (3, 0.375)


def test_a_fault_names_its_tuple(sunder):
    job = {**TOUR, "data": {"D": np.ones((22, 22), int).tolist()}}
    assert "not in the tuple" in sunder.refusal({**job, "minimize": "c[1:].index(5)"}, code=1)


@pytest.mark.parametrize(
    ("kind", "body", "expected"),
    [
        ("EUC_2D", "NODE_COORD_SECTION\n1 0 0\n2 3 4\n3 1 1", [5, 1, 4]),
        ("ATT", "NODE_COORD_SECTION\n1 0 0\n2 30 10\n3 4 0", [10, 2, 9]),
        ("GEO", "NODE_COORD_SECTION\n1 16.47 96.10\n2 16.47 94.44\n3 20.09 92.54", [153, 510, 422]),
        ("EXPLICIT", "EDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n7 8\n9", [7, 8, 9]),
        (
            "EXPLICIT",
            "EDGE_WEIGHT_FORMAT: UPPER_DIAG_COL\nEDGE_WEIGHT_SECTION\n0 7 0 8 9 0",
            [7, 8, 9],
        ),
    ],
)
def test_tsplib(sunder, kind, body, expected):
    (sunder.folder / "t.tsp").write_text(
        f"NAME: t\nDIMENSION : 3\nEDGE_WEIGHT_TYPE : {kind}\n{body}\nEOF\n"
    )
    matrix = sunder.run({"job": "map", "data": {"D": "t.tsp"}, "outputs": {"same": "D"}})["same"]
    assert matrix[np.triu_indices(3, 1)].tolist() == expected and (matrix == matrix.T).all()


@pytest.mark.parametrize("ranks", [1, 2])
def test_lines_below_the_wanted_rows_are_no_errors(sunder, ranks):
    (sunder.folder / "t.txt").write_text("1 2\n3 4\n5 6\n0 1 1 0\n")
    job = {"job": "map", "data": {"t": {"file": "t.txt", "rows": "1:3"}}, "outputs": {"same": "t"}}
    assert sunder.run(job, ranks=ranks)["same"].tolist() == [[3, 4], [5, 6]]
    sunder.output.unlink()
    for rows in (":4", "-2:", [0, 3]):
        job["data"]["u"] = {"file": "t.txt", "rows": rows}
        assert "t.txt:4: the line has 4 values" in sunder.refusal(job)


def regression_job(program, x, y, k):
    np.save(program.folder / "X.npy", x)
    np.save(program.folder / "y.npy", y)
    return {
        "job": "combinations",
        "data": {"X": "X.npy", "y": "y.npy"},
        "space": {"n": x.shape[1], "k": k},
    }


@pytest.mark.parametrize("seed", range(8))
def test_bounds_on_subsets_leave_what_a_walk_finds(backend, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(40, 19)) + seed % 3 * random.normal(size=(40, 1))
    x[:, 7] = x[:, 2] + 10.0 ** -(seed % 4 * 2) * random.normal(size=40)
    job = regression_job(backend, x, x[:, :4].sum(1) + random.normal(size=40), 4 + seed)
    np.save(backend.folder / "M.npy", x[: 6 + 4 * seed].T @ x[: 6 + 4 * seed])
    job["data"]["M"] = "M.npy"
    job |= {"keep": 1 + 20 * (seed % 2), "where": "c[0] + c[1] != 1"}
    for goal in [
        {"minimize": "rss(X, y, c)"},
        {"maximize": "-40 * log(rss(X, y, c) / 40) - 2 * k - c[2] % 2"},
        {"maximize": "logdet(M, c) / 2"},
    ]:
        expected = backend.run(job | goal, "--force")
        result = backend.run(job | goal | {"count_matches": False}, "--force")
        assert_array_equal(result["best/tuples"], expected["best/tuples"])


def test_the_best_columns_of_many_and_their_coefficients(sunder):
    random = np.random.default_rng(0)
    x, real = random.normal(5, 2, (200, 120)), list(range(3, 120, 9))
    y = x[:, real] @ random.uniform(1, 2, 13) + random.normal(size=200)
    job = regression_job(sunder, x, y, 13) | {"keep": 1, "count_matches": False}
    result = sunder.run(job | {"minimize": "rss(X, y, c)", "let": {"b": "coefficients(X, y, c)"}})
    assert result["best/tuples"].tolist() == [real]
    fit = np.linalg.lstsq(np.c_[np.ones(200), x[:, real]], y)[0]
    np.testing.assert_allclose(result["best/values/b"][0], fit, rtol=1e-10)


def test_check_gives_a_range_where_bounds_decide_the_time(sunder):
    job = {"job": "combinations", "data": {"D": {"random": "normal", "shape": [100, 100]}}}
    job |= {"space": {"n": 100, "k": 30}, "maximize": "sum(D[a, b] for a, b in combinations(c, 2))"}
    path = sunder.write(job)[1]
    figures = json.loads(sunder.call("check", path, "--json").stdout)
    assert figures["least_seconds"] < 60 and figures["most_seconds"] > 1e15
