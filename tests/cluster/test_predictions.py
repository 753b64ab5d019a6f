"""`check` for a cluster: what a dry run counts. bench/scaling.py compares its times with runs."""

import json

import pytest
import yaml
from test_kills import JOBS, make_inputs, normal

PCA = {"job": "pca", "x": normal(50_000, 100), "n_components": 2}


def predict(sunder, job, *options, code=0, **profile):
    sunder.write(job)
    (sunder.folder / "profile.yaml").write_text(yaml.safe_dump(profile))
    done = sunder.call("check", "job.yaml", "--config=profile.yaml", "--json", *options, code=code)
    return done.stderr if code else json.loads(done.stdout)


def test_the_sums_of_a_pca_are_counted(sunder):
    slurm = {"nodes": 2, "gpus_per_node": 4}
    found = predict(sunder, PCA, device="cuda", slurm=slurm, predict={"link": "1kB", "latency": 0})
    # Twice round a ring of 8: the sums and the products of 100 columns, and then a small model.
    assert 1 < found["dry_run_bytes"] / (2 * 7 / 8 * 8 * (100 + 100**2)) < 1.1
    assert found["predicted_link_seconds"] == pytest.approx(found["dry_run_bytes"] / 1000, rel=1e-4)
    assert found["predicted_ranks"] == 8 and found["predicted_efficiency"] < 0.1
    assert found["predicted_gpu_hours"] == pytest.approx(8 * found["predicted_seconds"] / 3600)
    assert "GPU-hours" in sunder.call("check", "job.yaml", "--config=profile.yaml").stdout


@pytest.mark.parametrize("name", JOBS)
def test_every_kind_has_a_dry_run(backend, name):
    make_inputs(backend, name)
    found = predict(backend, JOBS[name][1], "--ranks=5", device=backend.device)
    assert found["predicted_seconds"] > 0 and found["warnings"] == []
    assert not backend.output.exists() and not backend.partial.exists()


def test_memory_falls_as_ranks_are_added(sunder):
    job = {"job": "nearest", "x": normal(20, 400), "y": normal(3000, 400, seed=2), "k": 2}
    limits = {"device": "cpu", "memory": "6MB"}
    found = predict(sunder, job, **limits, slurm={"nodes": 4})
    assert found["predicted_memory_bytes"] < 0.4 * found["memory_bytes"]
    assert "more ranks" in predict(sunder, job, **limits, slurm={"nodes": 1}, code=2)


def test_the_parcels_of_a_ring_are_counted(sunder):
    job = {"job": "kernel_product", "x": normal(40_000, 400), "y": normal(3000, 400, seed=2)}
    found = predict(sunder, job, device="cpu", memory="6MB", slurm={"nodes": 4})
    # A rank sends on three quarters of the rows of x, and then adds up a number for each.
    assert found["dry_run_bytes"] == pytest.approx(40_000 * 8 * 3 / 4 * (400 + 2), rel=0.02)


def test_points_that_fit_go_round_once(sunder):
    job = {"job": "nearest", "x": normal(4000, 400), "k": 2}
    found = predict(sunder, job, device="cpu", slurm={"nodes": 4})
    assert found["dry_run_bytes"] == pytest.approx(4000 * 400 * 8 * 3 / 4, rel=0.01)


def test_a_sharded_lssvm_has_a_prediction(sunder):
    labels = {"random": "normal", "shape": [3000], "seed": 2}
    job = {"job": "lssvm", "task": "regression", "x": normal(3000, 400), "labels": labels}
    found = predict(sunder, job, device="cpu", memory="6MB", slurm={"nodes": 4})
    # In each of several products, a rank sends on three quarters of the points.
    assert found["dry_run_bytes"] > 5 * 3000 * 400 * 8 * 3 / 4
    assert found["predicted_memory_bytes"] < 0.3 * found["memory_bytes"]


def test_an_lssvms_iterations_are_foreseen(sunder):
    labels = {"random": "normal", "shape": [3000], "seed": 2}
    job = {"job": "lssvm", "task": "regression", "x": normal(3000, 10), "labels": labels}
    job |= {"solver": "cg", "preconditioner_rank": 300}
    easy, hard = (predict(sunder, {**job, "C": c}, "--ranks=2")["dry_run_bytes"] for c in (1, 30))
    few, many = (sunder.run({**job, "C": c}).summary["iterations"] for c in (1, 30))
    # A step adds up a vector, its product with K, and its product with the preconditioner's rows.
    assert many > 3 * few
    assert (hard - easy) / (8 * (2 * 3000 + 300)) == pytest.approx(many - few, rel=0.2)


def test_bad_links_are_refused(sunder):
    assert "predict.link" in predict(sunder, PCA, slurm={}, predict={"link": "fast"}, code=2)
