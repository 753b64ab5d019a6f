"""A folder includes only from those above it, and no job kind includes another."""

import re

import pytest
from harness import ROOT

LAYERS = [
    "base",
    "device",
    "comm",
    "data",
    "formats",
    "formula",
    "kernels",
    "search",
    "engine",
    "methods",
    "jobs",
    "run",
    "report",
    "cli",
]
NOT_IN_KERNELS = {"comm", "data", "formats"}
SHARED_BY_KINDS = {"common", "inputs", "job_file"}


def sources():
    return [*(ROOT / "src").rglob("*.[ch]*"), *(ROOT / "kernels").rglob("*.[ch]*")]


def includes():
    for path in sources():
        own = [part for part in path.relative_to(ROOT).parts if part != "src"]
        for name in re.findall(r'^#include [<"](.+)[">]', path.read_text(), re.MULTILINE):
            yield own, name.split("/")


def test_layers():
    ours = [(own, other) for own, other in includes() if other[0] in LAYERS]
    assert len(ours) > 100
    for own, other in ours:
        assert LAYERS.index(other[0]) <= LAYERS.index(own[0]), (own, other)
        assert own[0] != "kernels" or other[0] not in NOT_IN_KERNELS, (own, other)
        assert own[0] != "formula" or other[0] != "device", (own, other)


def test_job_kinds_stand_alone():
    for own, other in includes():
        if own[0] == "jobs" and len(own) > 2 and other[0] == "jobs" and len(other) > 2:
            assert other[1] in {own[1], *SHARED_BY_KINDS}, (own, other)


def test_every_folder_has_its_place():
    assert {path.name for path in (ROOT / "src").iterdir() if path.is_dir()} < set(LAYERS)


@pytest.mark.parametrize(
    ("header", "users"),
    [
        ("mpi.h", set()),
        (
            "comm",
            {
                "comm",
                "data",
                "engine",
                "jobs/inputs",
                "jobs/sweep",
                "run",
                "cli",
            },
        ),
        ("yaml-cpp", {"jobs/job_file", "report/heat_map.cpp"}),
        ("csignal", {"cli"}),
        ("iostream", {"cli"}),
        ("sys/resource.h", {"cli", "device/host.cpp"}),
    ],
)
def test_only_some_folders_include(header, users):
    for own, other in includes():
        if header in (other[0], "/".join(other)):
            assert own[0] in users or "/".join(own[:2]) in users, own


def test_the_library_leaves_the_process_alone():
    calls = r"\b(_Exit|_exit|exit|setrlimit|sigaction|execv\w*|setenv|printf|puts|fmt::print)\("
    for path in sources():
        if "cli" not in path.parts:
            found = re.search(rf"{calls}|operator new\b|\bstd(out|err)\b", path.read_text())
            assert not found, (path, found)
