"""Large text is parsed once, however often its job goes back into the queue."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

JOB = {"job": "map", "data": {"x": "x.csv"}, "outputs": {"y": "2 * x"}}
LITTLE = ("--memory", "2MB", "--threads", 1)
KEPT = "parsed by an earlier run"


def write(sunder, seed):
    """Every seed gives a file of the same size, which deserves a warning."""
    x = np.random.default_rng(seed).integers(100, 999, (60_000, 4))
    np.savetxt(
        sunder.folder / "x.csv", x, "%d", ",", header="a,b,c,é", comments="", encoding="latin1"
    )
    return x


@pytest.fixture
def stopped(sunder):
    x = write(sunder, 0)
    assert KEPT not in sunder.attempt(JOB, *LITTLE, "--time-limit", "0.001s", code=75).stderr
    return x


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_resumed_run_takes_it_up_with_its_warnings(sunder, stopped, ranks):
    assert KEPT in sunder.attempt(JOB, *LITTLE, "--time-limit", "0.001s", code=75).stderr
    result = sunder.resume(JOB, *LITTLE, ranks=ranks)
    assert KEPT in result.log and "Windows-1252" in result.summary["warnings"][0]
    assert_array_equal(result["y"], 2 * stopped)
    assert not sunder.partial.exists()


@pytest.mark.parametrize("part", [0, 1], ids=["values", "index"])
def test_damage_is_noticed(sunder, stopped, part):
    path = sorted((sunder.partial / "parsed").iterdir())[part]
    damaged = bytearray(path.read_bytes())
    damaged[-10] ^= 1
    path.write_bytes(damaged)
    result = sunder.resume(JOB, *LITTLE)
    assert KEPT not in result.log
    assert_array_equal(result["y"], 2 * stopped)


def test_a_changed_file_is_parsed_again(sunder, stopped):
    x = write(sunder, 1)
    assert_array_equal(sunder.resume(JOB, *LITTLE, "--force")["y"], 2 * x)


@pytest.mark.parametrize(("ranks", "harm"), [(1, ""), (2, ""), (2, "damaged"), (2, "gone")])
def test_each_rank_parses_a_part_and_all_parts_are_kept(sunder, ranks, harm):
    x = np.random.default_rng(0).integers(10**14, 10**15, (45_000, 4))
    np.savetxt(sunder.folder / "x.csv", x, "%d", ",")
    sunder.attempt(JOB, *LITTLE, "--time-limit", "0.001s", ranks=3, code=75)
    parts = sorted((sunder.partial / "parsed").glob("*.[0-9]"))
    sizes = [part.stat().st_size for part in parts]
    assert len(sizes) == 3 and sum(sizes) == x.nbytes and max(sizes) < 0.4 * x.nbytes
    if harm == "damaged":
        parts[2].write_bytes(parts[2].read_bytes()[:-8] + bytes(8))
    elif harm == "gone":
        parts[2].unlink()
    result = sunder.resume(JOB, *LITTLE, ranks=ranks)
    assert (KEPT in result.log) == (not harm)
    assert_array_equal(result["y"], 2 * x)
