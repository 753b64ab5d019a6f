"""Results are striped on Lustre, for which tests/faults/lustre.cpp stands in."""

import struct

import pytest
from harness import Result
from numpy.testing import assert_array_equal
from processes import FAULTS

JOB = {"job": "map", "data": {"x": [1, 2, 3]}, "outputs": {"y": "2 * x"}}


def plain(stripes, size=1 << 20):
    """Lustre's lov_user_md_v1."""
    return struct.pack("<II16xIHh", 0x0BD10BD0, 1, size, stripes, -1)


@pytest.mark.parametrize(
    ("default", "of_folder", "is_striped"),
    [
        (None, None, True),
        (plain(1), None, True),
        (plain(4), None, False),
        (plain(0xFFFF), None, False),
        (plain(1) + b"flash".ljust(16, b"\0"), None, False),
        (None, plain(1), False),
        (plain(1), plain(2), False),
    ],
    ids=["unset", "one", "four", "all", "pool", "user's one", "user's two"],
)
def test_only_a_default_of_one_stripe_is_replaced(sunder, default, of_folder, is_striped):
    top = sunder.folder / "lustre"
    (top / "user").mkdir(parents=True)
    for folder, layout in [(top, default), (top / "user", of_folder)]:
        if layout:
            (folder / ".layout").write_bytes(layout)
    stand_in = FAULTS.parent / "faults" / "liblustreapi.so.1"
    env = {"LD_PRELOAD": str(stand_in), "SUNDER_FAULT_LUSTRE": str(top)}
    sunder.attempt(JOB, "-o", "elsewhere.h5", env=env)
    sunder.attempt(JOB, "-o", "lustre/user/job.h5", env=env)
    assert_array_equal(Result(top / "user/job.h5")["y"], [2, 4, 6])
    assert (top / "striped").exists() == is_striped
    if is_striped:
        assert (top / "striped").samefile(top / "user/job.h5")
        assert (
            top / "striped.txt"
        ).read_text() == f"0 to {2**28} on 1; {2**28} to {2**64 - 1} on 8"
