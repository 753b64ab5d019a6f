"""Spaces, results and runs of the combinations job with formulas."""

import itertools
import json
import math

import h5py
import numpy as np
import pytest
from search_oracle import assert_agrees, assert_same_results, job_of

PAIRWISE = "sum(D[a, b] for a, b in combinations(c, 2))"
SHOPS = "shop,cost,crit rate\nAsh,3,0.5\nElm,1,0.25\nOak,4,1.5\nYew,2,0.75\n"


def random_matrix(n):
    return {"D": {"random": "uniform", "shape": [n, n], "seed": n}}


@pytest.mark.parametrize(
    ("job", "rows"),
    [
        (
            job_of(
                {"n": 3, "k": 3}, data={"v": [1, 2, 10]}, where="3 <= sum(v[i] for i in c) <= 5"
            ),
            0,
        ),
        (job_of({"axes": {"a": [-1, 0, 1], "b": [-1, 0, 1]}}, where="a + b == 0"), 3),
        (job_of({"n": 3, "k": 5}, data={"v": [1, 2, 3]}, where="v[c[4]] > 0"), 0),
        (job_of({"type": "combinations_with_replacement", "n": 3, "k": 5}, where="True"), 21),
        (job_of({"n": 3, "k": 0}, where="sum(c) == 0"), 1),
        (job_of({"type": "product", "axes": {"a": 3, "b": {"n": 4, "k": 2}, "c": [0.5, 2]}}), 36),
        (job_of({"axes": {"a": 3, "b": 0}}, where="a > b"), 0),
        (
            job_of(
                {"type": "combinations_with_replacement", "n": 11, "k": 6},
                data={"v": [i / 20 for i in range(11)]},
                where="isclose(sum(v[i] for i in c), 1)",
            ),
            199,
        ),
    ],
)
def test_matches_with_known_counts(backend, job, rows):
    result = backend.run(job, "--verify")
    assert len(result["tuples"]) == rows
    assert_agrees(result, job)


def test_a_search_without_a_winner(backend):
    job = job_of({"n": 4, "k": 2}, where="c[0] > 5", let={"pair": "c"}, maximize="c[1]")
    result = backend.run(job, "--verify")
    assert result["best/tuples"].shape == result["best/values/pair"].shape == (0, 2)
    assert "no tuple" in backend.call("show", "job.h5").stdout


def test_tables_give_their_names_to_the_result(backend):
    (backend.folder / "shops.csv").write_text(SHOPS)
    job = job_of(
        {"n": {"rows": "shops"}, "k": [1, 2]},
        data={"shops": "shops.csv", "budget": 5},
        let={"cost": "sum(shops.cost[i] for i in c)"},
        where="cost <= budget",
        maximize="sum(shops[i]['crit rate'] for i in c) + shops['Elm', 'cost']",
        keep=2,
    )
    result = backend.run(job, "--verify")
    assert result["k1/best/names"].tolist() == [["Oak"], ["Yew"]]
    assert result["k2/best/names"].tolist() == [["Elm", "Oak"], ["Ash", "Yew"]]
    assert result["k2/best/scores"].tolist() == [2.75, 2.25]
    assert result["k2/best/values/cost"].dtype == np.int64
    assert [result.attrs[group]["matched"] for group in ("k1", "k2", "")] == [4, 4, 8]
    assert "2.75   5     Elm, Oak" in backend.call("show", "job.h5").stdout


def test_verify_reports_the_largest_error_of_any_length(sunder):
    job = job_of({"n": 3, "k": [1, 2]}, maximize="sum(c) / 2")
    sunder.run(job)
    with h5py.File(sunder.output, "r+") as file:
        file["k1/best/scores"][1] += 2**-40
    assert sunder.resume(job, "--verify").summary["verify_error"] == 2**-40


def test_axes_are_rows_numbers_or_tuples(backend):
    (backend.folder / "shops.csv").write_text(SHOPS)
    axes = {"shop": "shops.csv", "c": [10, 30, 20], "pair": {"n": 4, "k": 2}, "size": 3}
    formula = "shop.cost * 100 + shop['crit rate'] + shop[1] + c + pair[1] - sum(pair) - size"
    result = backend.run(job_of({"type": "product", "axes": axes}, maximize=formula, keep=1))
    assert result["best/names"].tolist() == [["Oak", "1", "0", "1", "0"]]
    assert result["best/scores"].tolist() == [433]
    assert result["axes"].tolist() == ["shop", "c", "pair", "pair", "size"]


def test_a_window_far_into_a_vast_space(backend):
    """It straddles a change of the first item, where every place changes at once."""
    boundary, half = math.comb(199, 59), 50_000 if backend.device == "cpu" else 5_000_000
    job = job_of({"n": 200, "k": 60}, range={"start": boundary - half, "count": 2 * half})
    result = backend.run(job | {"minimize": "sum(c)", "keep": 2}, "--verify")
    assert result["best/positions"].tolist() == [half, half + 1]
    assert result["best/tuples"][0].tolist() == list(range(1, 61))


def test_permutations_of_more_items_than_a_word_has_bits(backend):
    space = {"type": "permutations", "n": 70, "k": 3}
    job = job_of(space, range={"start": 300_000, "stop": 310_000}, where="sum(c) % 5 == 0")
    assert_agrees(backend.run(job), job)


def test_items_beyond_32_bits(backend):
    job = job_of({"n": 10**10, "k": 2}, range={"start": 2**32, "count": 5_000_000})
    result = backend.run(job | {"where": "c[1] % 2_000_000 == 0"})
    assert result["tuples"].tolist() == [[0, 4_296_000_000], [0, 4_298_000_000]]


def test_subtrees_that_cannot_match_are_skipped_but_counted(backend):
    """Scoring all 2^62 subsets would take years."""
    result = backend.run(job_of({"type": "product", "n": 2, "k": 62}, where="sum(c) <= 2"))
    assert result.attrs[""]["evaluated"] == 2**62
    assert len(result["tuples"]) == result.attrs[""]["matched"] == 1 + 62 + math.comb(62, 2)


def test_queens(backend):
    safe = "all(abs(c[i] - c[j]) != j - i for i, j in combinations(range(n), 2))"
    result = backend.run(job_of({"type": "permutations", "n": 12}, where=safe, limit=0))
    assert (result.attrs[""]["matched"], result.attrs[""]["truncated"]) == (14_200, 1)


# The first half is skipped at once, so the pieces are vast when the real work begins.
HALF_SKIPPED = job_of(
    {"type": "product", "n": 1000, "k": 6},
    where="c[0] >= 500",
    score="sum(c)",
    histogram={"range": [0, 6000]},
)


def test_a_run_stops_on_time_when_skipping_ends(backend):
    done = backend.attempt(HALF_SKIPPED, "--time-limit", "1s", "--json", code=75)
    assert json.loads(done.stdout)["status"] == "stopped"


def test_an_estimate_counts_the_work_after_skipping_ends(backend):
    _, *arguments = backend.write(HALF_SKIPPED)
    seconds = json.loads(backend.call("check", *arguments, "--json").stdout)["estimated_seconds"]
    # Every match goes into the histogram, and no device bins 10^13 in a second.
    assert seconds > 500 * 1000**5 / 1e13


@pytest.mark.parametrize("score", ["c[0] * 90_000 + c[1] * 300 + c[2]", "c[0] // 100", "c[2] % 2"])
def test_rising_scores_and_floods_of_ties(backend, score):
    job = job_of({"type": "product", "n": 300, "k": 3}, range={"count": 6_000_000}, keep=5000)
    c = np.unravel_index(np.arange(6_000_000), (300,) * 3)
    expected = np.argsort(-eval(score, {"c": c}), kind="stable")[:5000]
    assert np.array_equal(backend.run(job | {"maximize": score})["best/positions"], expected)


def test_ranks_and_interruptions_do_not_change_the_result(backend):
    n = 56 if backend.device == "cpu" else 190
    histogram = {"bins": 50, "range": [4, 11]}
    job = job_of({"n": n, "k": 6}, data=random_matrix(n), maximize=PAIRWISE, histogram=histogram)
    whole = backend.run(job, ranks=2)
    backend.output.unlink()
    backend.attempt(job, "--time-limit", "0.05s", "--threads", 1, code=75)
    assert "the best so far" in backend.call("show", "job.h5").stdout
    resumed = backend.resume(job, "--verify", ranks=3)
    assert 0 < resumed.summary["work_resumed"] < math.comb(n, 6)
    assert_same_results(whole, resumed)


@pytest.mark.gpu
@pytest.mark.parametrize(
    "space",
    [
        {"n": 110, "k": 5},
        {"n": 30, "k": 12},
        {"n": 20_000, "k": 2},
        {"type": "permutations", "n": 11},
        {"type": "permutations", "n": 40, "k": 5},
        {"type": "permutations", "n": 67, "k": 5},
        {"type": "product", "n": 43, "k": 5},
        {"axes": {"a": {"n": 60, "k": 4}, "b": {"type": "permutations", "n": 70, "k": 1}}},
    ],
)
def test_every_kind_of_gpu_loop_agrees_with_the_interpreter(sunder, on_gpu, space):
    score = "sum(D[a % 150, b % 150] for a, b in combinations(c, 2))"
    job = job_of(space, data=random_matrix(150), where="sum(c) % 7 > 0", minimize=score, keep=100)
    assert_same_results(sunder.run(job), on_gpu.run(job))


def scores_in_order(sunder, data, n, k, formula):
    for name, array in data.items():
        np.save(sunder.folder / f"{name}.npy", array)
    files = {name: f"{name}.npy" for name in data}
    result = sunder.run(job_of({"n": n, "k": k}, data=files, minimize=formula, keep=1000))
    return result["best/scores"][np.argsort(result["best/positions"])]


def test_rss_survives_collinear_constant_and_offset_columns(backend):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 9))
    x[:, 2], x[:, 4], x[:, 5], x[:, 7] = x[:, 0], 0.1, x[:, 1] - 3 * x[:, 3], x[:, 7] * 1e-6
    y = x[:, 0] + x[:, 8] + rng.normal(size=60)

    def rss(columns):
        design = np.column_stack([np.ones(60), x[:, columns]])
        return np.sum((y - design @ np.linalg.lstsq(design, y, rcond=1e-11)[0]) ** 2)

    data = {"X": x + 1e5 * (np.arange(9) == 8), "y": y - 1e4}
    expected = [rss(list(c)) for c in itertools.combinations(range(9), 4)]
    np.testing.assert_allclose(
        scores_in_order(backend, data, 9, 4, "rss(X, y, c)"), expected, rtol=1e-9
    )
    expected = [rss([i for i in c if i % 3]) for c in itertools.combinations(range(9), 4)]
    filtered = scores_in_order(backend, data, 9, 4, "rss(X, y, [i for i in c if i % 3])")
    np.testing.assert_allclose(filtered, expected, rtol=1e-9)


@pytest.mark.parametrize(("n", "k"), [(8, 3), (20, 18)])
def test_logdet_is_minus_infinity_for_a_singular_submatrix(backend, n, k):
    x = np.random.default_rng(1).normal(size=(40, n)) * 10.0 ** np.linspace(-30, 30, n)
    x[:, 5] = 2 * x[:, 1]
    gram = x.T @ x
    expected = [
        -np.inf if {1, 5} <= set(c) else np.linalg.slogdet(gram[np.ix_(c, c)])[1]
        for c in itertools.combinations(range(n), k)
    ]
    np.testing.assert_allclose(
        scores_in_order(backend, {"M": gram}, n, k, "logdet(M, c)"), expected, atol=1e-9
    )


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"maximize": "1", "minimize": "1"}, "not both"),
        ({"score": "1"}, "only for a histogram"),
        ({"histogram": {"range": [0, 1]}}, "needs score"),
        ({"score": "1", "histogram": {"range": [1, 1]}}, "below its high end"),
        ({"score": "1", "histogram": {"range": [0, 1], "bins": 10**9}}, "1,000,000"),
        ({"maximize": "1", "keep": 10**9}, "1,000,000"),
        ({"where": "1", "keep": 3}, "needs maximize"),
        ({"maximize": "1", "limit": 3}, "use keep"),
        ({"let": {"x": "1"}}, "nothing uses it"),
        ({"data": {"my data": [1]}}, "cannot use this name"),
        ({"data": {"x": 1}, "let": {"x": "2"}, "where": "x"}, "already used"),
        ({"data": {"size": [1, 2]}, "space": {"n": {"rows": "sizes"}, "k": 1}}, "mean 'size'"),
        ({"space": {"n": 3, "k": [1, 1]}}, "twice"),
        ({"space": {"n": 3, "axes": {"a": 2}}}, "does not go with axes"),
        ({"space": {"n": 300, "k": 299}, "where": "1"}, "up to 256 items"),
    ],
)
def test_keys_that_do_not_fit_are_refused(sunder, keys, advice):
    assert advice in sunder.refusal(job_of({"n": 3, "k": 2}) | keys)
