"""Each part of the formula language, beside Python's answer, and the mistakes that it refuses."""

import math

import numpy as np
import pytest
from search_oracle import assert_agrees, matches_of

DATA = {"v": [0.5, -1.25, 3.0, 2.5, 0.125], "w": [3, -7, 0, 12, 5], "M": [[1, 2, 3], [4, 5, 6]]}

EXACT = """
2 ** c[0] + c[1] ** 3 - (-2) ** c[1] + 2 ** -1 + -c[0] ** 2
w[c[0]] // 2 + w[c[0]] % -5 + v[c[1]] // 0.3 + v[c[1]] % -0.7 + w[c[0]] / 4
(1 < c[0] <= c[1] != 3) + True + (not c[0]) + (c[0] and v[c[1]]) + (w[c[0]] or 9)
(c == (1, 2)) + (c != (0, 1)) + (c[::-1] in ((1, 0), (4, 2))) + (12 in w) + (c[0] not in M[1])
0b101 + 0o17 + 0xF_F + 1_000 + 1e2 + .5 + (c[0] << 3 | c[1] ^ 5 & ~c[0]) + (-9 >> c[1])
round(v[c[0]]) + round(v[c[0]] * 0.07, 2) + round(2.675, 2) + round(w[c[1]] * 5, -1)
int(v[c[0]]) + trunc(v[c[1]]) + floor(v[c[0]]) + ceil(v[c[1]]) + float(c[0]) + bool(w[c[1]])
comb(60 + c[0], 20 + c[1]) % 1009 + perm(c[1] + 3, c[0]) + factorial(c[0] * 5) + perm(c[0])
gcd(w[c[0]], 18, 6) + lcm(w[c[0]], c[1]) + isqrt(2 ** 62 - c[0]) + popcount(w[c[1]])
sum(range(c[0], 9, 2)) + sum(range(c[1], -1, -1)) + len(range(c[0])) + sum(c, 5)
sum(i * x for i, x in enumerate(w[1:-1], 2)) + sum(a * b for a, b in zip(M[c[0] % 2], w))
sum(i * x for i, x in enumerate(y for y in w if y > c[0])) + max(list(reversed(c)))
sum(a * b - d for a, b, d in combinations([x for x in w if x != c[0]], 3))
max(min(row) for row in M) + M[-1][c[0] % 3] + M[c[1] % 2, -1] + (5, 6, 7, 8, 9)[c[0]]
(c if c[0] % 2 else (7, 8))[1] + sum(x for (x, y), z in zip(pairwise(w), c) if y < z)
any(6 // x > 2 for x in c if x) + all(x > 0 and 6 % x == 0 for x in c) + prod(c, start=2)
any(12 // (x - c[1]) != 99 for x in c) + (c[0] > 0 < 5 // c[0])
max(v[c[0]], nan) + min(v[c[0]], inf) + isnan(max(nan, v[c[1]])) + isinf(inf) + isfinite(c[0])
isclose(v[c[0]], 2.4, abs_tol=0.11) + isclose(c[1], 3.1, rel_tol=0.05) + isclose(inf, inf)
fabs(w[c[0]]) + copysign(2, v[c[1]]) + fmod(w[c[0]], 2.5) + remainder(w[c[1]], 4) + fsum(v)
ldexp(v[c[0]], w[c[1]]) + lerp(1, 3, v[c[0]]) + nextafter(v[c[1]], 9) + pow(c[0], 2)
""".strip().splitlines()

ROUNDED = [
    *[f"{name}(v[c[0]] / 4)" for name in ["sin", "cos", "tan", "asin", "acos", "atan", "atanh"]],
    *[f"{name}(v[c[0]])" for name in ["sinh", "cosh", "tanh", "asinh", "exp", "exp2", "expm1"]],
    *[f"{name}(v[c[0]])" for name in ["erf", "erfc", "gamma", "lgamma", "cbrt", "degrees"]],
    *[f"{name}(c[0] + 1.5)" for name in ["log", "log2", "log10", "log1p", "acosh", "radians"]],
    *["log(c[0] + 2, 3)", "atan2(v[c[0]], c[1])", "hypot(c[0], c[1], 2)", "dist(c, (1, 0.5))"],
    *["(c[0] + 0.5) ** v[c[1]]", "v[c[0]] ** 5", "c[0] ** 0.5", "pi + e * c[0] + tau"],
]


def job_with(**keys):
    space = {"type": "permutations", "n": 5, "k": 2}
    return {"job": "combinations", "data": DATA, "space": space, "keep": 20, **keys}


@pytest.mark.parametrize("formula", EXACT)
def test_exact_operations(backend, formula):
    job = job_with(maximize=formula)
    assert_agrees(backend.run(job), job)


@pytest.mark.parametrize("first", range(0, len(ROUNDED), 12))
def test_math_functions(backend, first):
    """Distinct weights, so that no two functions can be mixed up."""
    terms = [f"{weight} * {call}" for weight, call in enumerate(ROUNDED[first : first + 12], 1)]
    job = job_with(maximize=" + ".join(terms))
    result = backend.run(job)
    expected = np.array([match[2] for match in matches_of(job)[0]])
    np.testing.assert_allclose(
        result["best/scores"], expected[result["best/positions"]], rtol=1e-13
    )
    assert len(result["best/scores"]) == 20


def test_floats_follow_ieee_and_nan_never_wins(backend):
    job = job_with(space={"n": 5, "k": 1}, minimize="log(w[c[0]]) + 0 * (1 / (c[0] - 4))")
    result = backend.run(job)
    assert result["best/scores"] == pytest.approx([-math.inf, math.log(3), math.log(12)])
    assert (result.attrs[""]["matched"], result.attrs[""]["undefined"]) == (5, 2)


def test_integers_keep_all_64_bits(backend):
    np.save(backend.folder / "masks.npy", np.array([2**64 - 1, 2**63, 2**63 - 1, 1], np.uint64))
    job = job_with(data={"m": "masks.npy"}, space={"n": 4, "k": 1})
    assert backend.run(job | {"maximize": "popcount(m[c[0]])"})["best/scores"].tolist() == [
        64,
        63,
        1,
        1,
    ]
    scores = backend.run(job | {"minimize": "m[c[0]]"})["best/scores"]
    assert scores.tolist() == [-(2**63), -1, 1, 2**63 - 1]


@pytest.mark.parametrize(
    ("formula", "cause", "culprit"),
    [
        ("w[c[0] + c[1]]", "index out of range: there are 5 items", "(1, 4)"),
        ("w[-c[0] - 3]", "index out of range", "(3, 0)"),
        ("5 % w[c[1]]", "integer division by zero", "(0, 2)"),
        ("2 ** 62 * c[0]", "integer overflow", "(2, 0)"),
        ("2 ** 62 + (2 ** 62 - 3 + c[0])", "integer overflow", "(3, 0)"),
        ("10 ** (16 + c[0])", "integer overflow", "(3, 0)"),
        ("c[0] << 61", "integer overflow", "(4, 0)"),
        ("1 >> c[1] - c[0]", "negative shift count", "(1, 0)"),
        ("int(1 / w[c[1]])", "NaN or too large", "(0, 2)"),
        ("factorial(18 + c[0])", "beyond 64 bits", "(3, 0)"),
        ("max(x for x in c if x > 1)", "of nothing", "(0, 1)"),
    ],
)
def test_a_fault_names_its_cause_and_tuple(backend, formula, cause, culprit):
    message = backend.refusal(job_with(maximize=formula), code=1)
    assert cause in message and formula in message and f"for the tuple {culprit}" in message


def test_a_branch_that_is_not_taken_cannot_fail(backend):
    job = job_with(
        let={"ratio": "6 // c[0]"}, where="c[0] > 0 and ratio > 1", maximize="w[ratio // 2]"
    )
    assert backend.run(job).attrs[""]["matched"] == 12


def test_a_no_break_space_is_a_space(sunder):
    job = "job: combinations\ndata: {prix_à: [1, 7]}\nspace: {n: 2, k: 1}\n"
    job += "maximize: 2\u00a0*\u00a0prix_à[c[0]]\u00a0+ 1"
    assert sunder.run(job)["best/scores"][0] == 15


def test_a_mistake_shows_its_line_and_a_caret(sunder):
    job = "job: combinations\ndata: {price: [1, 2]}\nspace: {n: 2, k: 1}\n"
    assert sunder.refusal(job + "maximize: 2 * prize[c[0]]\n").splitlines() == [
        "error: job.yaml:4: maximize: unknown name 'prize'; did you mean 'price'?",
        "    2 * prize[c[0]]",
        "        ^^^^^",
    ]


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ("sqr(c[0])", "did you mean 'sqrt'"),
        ("1 if c[0] else sqr(c[0])", "did you mean 'sqrt'"),
        ("c[0] = 1", "write == to compare"),
        ("c[0] && c[1]", "write 'and'"),
        ("v[c[0]] ^ 2", "a power is written **"),
        ("2c[0]", "needs a *"),
        ("(c[0] + 1", "expected ')'"),
        ("v[c]", "write (x[i] for i in c)"),
        ("v[c[0] / 2]", "use // or int(x)"),
        ("v[0][1]", "too many indices"),
        ("c[2]", "there are 2 items"),
        ("M[0]", "expected a number, not a row"),
        ("M.cost[0]", "without named columns"),
        ("sum(a for a, b in c)", "takes one name"),
        ("sum(x for x in n)", "range(x)"),
        ("isclose(1, 2, tol=3)", "no argument named 'tol'"),
        ("lerp(1, 2)", "takes 3 arguments, not 2"),
        ("__import__('os')", "unknown function"),
        ("rss(v, v, c)", "must be a matrix"),
        pytest.param("(" * 70 + "1" + ")" * 70, "nested 64 deep", id="deep"),
        pytest.param("1" + "+1" * 10_000, "20000 characters", id="long"),
        ("sum(1 for i in range(10 ** 12))", "100,000 loop steps"),
        ("sum(1 for x in combinations(range(60), 30))", "100,000 loop steps"),
        ("prod(v[c[0]] * i for i in range(40000))", "50,000 operations"),
    ],
)
def test_mistakes_are_refused_with_advice(sunder, formula, advice):
    message = sunder.refusal(job_with(maximize=formula))
    assert advice in message and "^" in message


HELPERS = """#include <math.h>
#define length 2
// __device__ double commented_out(double x) { return x; }
__device__ double ripple(double x, const double y) {
  int unused = 0;
  return length * cos(M_PI * x) + y;
}
"""


def helper_job(sunder, source):
    (sunder.folder / "mine.cu").write_text(source)
    return job_with(cuda="mine.cu", let={"wave": "ripple(c[0], v[c[1]])"}, maximize="wave")


def test_helpers_need_a_gpu(sunder):
    assert "need a GPU" in sunder.refusal(helper_job(sunder, HELPERS))
    job = helper_job(sunder, HELPERS) | {"maximize": "commented_out(1)"}
    assert "unknown function" in sunder.refusal(job)


@pytest.mark.gpu
def test_helpers_run_and_show_the_compilers_messages(on_gpu):
    cache = {"SUNDER_CACHE": str(on_gpu.folder / "cache")}
    for _ in ("compiled", "from the cache"):
        result = on_gpu.run(helper_job(on_gpu, HELPERS), "--verify", env=cache)
        assert result["best/tuples"][0].tolist() == [0, 2]
        assert result["best/scores"][0] == result["best/values/wave"][0] == 5
        assert "helpers.cu(5)" in result.log and '"unused"' in result.log
    message = on_gpu.refusal(helper_job(on_gpu, HELPERS.replace("+ y", "+ z")))
    assert "helpers.cu(6)" in message and '"z" is undefined' in message


@pytest.mark.parametrize("largest", [2**30 - 1, 2**30, 2**31, 2**62])
def test_integers_divide_as_in_python_at_every_size(sunder, largest):
    near = [sign * (largest - step) for sign in (1, -1) for step in range(3)]
    for divisors in ([1, 2, 3, 7, largest - 1, largest], [-1, -3, 5, -largest]):
        pairs = [(x, y) for x in [*near, 0, 6, -6, -7] for y in divisors]
        data = {"a": [x for x, _ in pairs], "b": [y for _, y in pairs]}
        result = sunder.run({"job": "map", "data": data, "outputs": {"q": "a // b", "r": "a % b"}})
        found = zip(result["q"].tolist(), result["r"].tolist(), strict=True)
        assert list(found) == [divmod(*pair) for pair in pairs]
