"""Long lists of matches, however they are spread over the space."""

import itertools
import math

import numpy as np
import pytest
from search_oracle import job_of

SPREADS = {
    "in bands": "(c[0] % 50 > 40) * ((c[0] + c[1] + c[2]) % 3 == 0)",
    "in whole rows": "c[1] % 7 == 0",
    "thinly": "(c[0] * 31 + c[1] * 17 + c[2]) % 151 == 0",
    "thinly, then crowded": "((c[0] + c[1] * c[2]) % 4001 == 7) + (c[0] > 240)",
    "crowded, then thinly": "((c[0] + c[1] * c[2]) % 4001 == 7) + (c[0] < 3)",
    "everywhere": "c[0] >= 0",
}


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("spread", SPREADS)
def test_many_matches_come_in_order(backend, spread, ranks):
    """The formulas mean the same to NumPy."""
    limit = 1_500_000
    expected = np.argwhere(
        np.broadcast_to(eval(SPREADS[spread], {"c": np.ogrid[:250, :250, :250]}), (250,) * 3)
    )
    job = job_of(
        {"type": "product", "n": 250, "k": 3}, where=f"({SPREADS[spread]}) > 0", limit=limit
    )
    result = backend.run(job, ranks=ranks)
    assert np.array_equal(result["tuples"], expected[:limit])
    assert result.attrs[""]["matched"] == len(expected)
    assert result.attrs[""]["truncated"] == (len(expected) > limit)


@pytest.mark.parametrize(
    ("space", "tuples"),
    [
        ({"n": 110, "k": 3}, itertools.combinations),
        ({"type": "permutations", "n": 70, "k": 3}, itertools.permutations),
    ],
)
def test_a_window_of_matches_starts_and_ends_among_siblings(backend, space, tuples):
    window = itertools.islice(tuples(range(space["n"]), 3), 1003, 201_001)
    expected = [c for c in window if (c[0] + c[2]) % 5 > 0]
    job = job_of(space, where="(c[0] + c[2]) % 5 > 0", limit=10**6)
    job["range"] = {"start": 1003, "stop": 201_001}
    assert np.array_equal(backend.run(job, "--threads", 3)["tuples"], expected)


@pytest.mark.parametrize(("limit", "ranks"), [(1, 1), (7, 1), (1_200_000, 3)])
def test_the_first_match_may_lie_far_into_the_space(backend, limit, ranks):
    """Some 8e11 tuples come before it, so a search in steps of the limit would never arrive."""
    result = backend.run(job_of({"n": 300, "k": 6}, where="c[0] > 70", limit=limit), ranks=ranks)
    expected = list(itertools.islice(itertools.combinations(range(71, 300), 6), limit))
    assert np.array_equal(result["tuples"], expected)
    assert result.attrs[""]["matched"] == math.comb(229, 6)


@pytest.mark.parametrize("ranks", [1, 3])
def test_sparse_matches_fill_several_batches(backend, ranks):
    """One tuple in 211 matches. Its last item follows from the others."""
    job = job_of({"type": "product", "n": 211, "k": 4}, where="sum(c) % 211 == 0", limit=10**6)
    job["range"] = {"count": 211 * 400_000}
    prefixes = np.transpose(np.unravel_index(np.arange(400_000), (211,) * 3))
    expected = np.column_stack([prefixes, -prefixes.sum(axis=1) % 211])
    assert np.array_equal(backend.run(job, ranks=ranks)["tuples"], expected)
