"""Fields, jerks and close pairs by each provider, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

OUTPUTS = {"field": 1, "jerks": 2, "close_pairs": 3}
on_each_provider = pytest.mark.parametrize("provider", ["highway", "portable", "reference"])


def run(quern, provider, operation, *inputs, **settings):
    words = []
    for index, array in enumerate(inputs):
        np.save(f"in{index}.npy", array)
        words.append(f"in{index}.npy")
    for name, value in settings.items():
        words += ["--set", f"{name}={value}"]
    names = [f"out{index}.npy" for index in range(OUTPUTS[operation])]
    quern(f"run nbody.{operation} --device cpu --provider {provider}", *words, "-o", *names)
    return [np.load(name) for name in names]


def field(points, positions, masses, softening):
    d = positions[None] - points[:, None]
    squares = (d * d).sum(-1) + softening**2
    return (d * (masses * np.where(squares == 0, np.inf, squares) ** -1.5)[..., None]).sum(1)


@on_each_provider
@pytest.mark.parametrize("softening", [0, 0.3])
def test_a_jerk_is_the_derivative_of_the_field(quern, provider, softening):
    random = np.random.default_rng(1)
    x, v = random.normal(size=(2, 150, 3))
    masses = random.random(150)
    # Some of the bodies, and some other points.
    points = np.vstack([x[::7], random.normal(size=(9, 3))])
    speeds = np.vstack([v[::7], random.normal(size=(9, 3))])
    settings = {"G": 2, "softening": softening}
    a, jerk = run(quern, provider, "jerks", points, speeds, x, v, masses, **settings)
    [alone] = run(quern, provider, "field", points, x, masses, **settings)

    def at(time):
        time = np.longdouble(time)
        return 2 * field(points + time * speeds, x + time * v, masses, softening)

    h = 2.0**-16
    derivative = (8 * (at(h) - at(-h)) - (at(2 * h) - at(-2 * h))) / (12 * h)
    for found, expected in [(a, at(0)), (alone, at(0)), (jerk, derivative)]:
        assert_allclose(found, expected.astype(float), rtol=0, atol=1e-10 * abs(expected).max())


def brute_force(before, after, reaches, masses):
    i, j = np.triu_indices(len(masses), 1)
    start = before[j] - before[i]
    way = after[j] - after[i] - start
    fraction = np.clip(-(start * way).sum(1) / np.maximum((way * way).sum(1), 1e-300), 0, 1)
    distance = np.linalg.norm(start + fraction[:, None] * way, axis=1)
    close = (distance <= reaches[i] + reaches[j]) & ((masses[i] != 0) | (masses[j] != 0))
    return np.column_stack([i, j])[close], distance[close], fraction[close]


def awkward_paths(seed, count=1200):
    """Clumps of many sizes in a drift, with fast bodies, suns, dust and an outlier."""
    random = np.random.default_rng(seed)
    clump = random.integers(6, size=count)
    scale = 10.0 ** -clump[:, None]
    before = random.normal(size=(6, 3))[clump] + scale * random.normal(size=(count, 3))
    speed = np.where(random.random((count, 1)) < 0.03, 2, 0.05 * scale)
    after = before + speed * random.normal(size=(count, 3)) + [30, 0, -5]
    reaches = scale[:, 0] * random.random(count) * np.where(random.random(count) < 0.01, 2, 0.1)
    before[17] = after[17] = 1e30
    return before, after, reaches, (random.random(count) < 0.6) * 1.0


@on_each_provider
@pytest.mark.parametrize(("seed", "most"), [(1, 10**15), (2, 10**6), (3, 37)])
def test_close_pairs_are_those_of_a_test_of_every_pair(quern, provider, seed, most):
    paths = awkward_paths(seed)
    expected = brute_force(*paths)
    assert len(expected[0]) > 200
    pairs, distances, fractions = run(quern, provider, "close_pairs", *paths, most=most)
    assert_array_equal(pairs, expected[0][:most], strict=True)
    assert_allclose(distances, expected[1][:most], rtol=1e-11)
    assert_allclose(fractions, expected[2][:most], atol=1e-11)


@on_each_provider
def test_paths_that_cross_at_different_times_are_no_pair(quern, provider):
    before = np.array([[-1.0, 0, 0], [0, -1, 0.25], [0, -0.125, 0]])
    after = np.array([[1.0, 0, 0], [0, 1, 0.25], [0, 7, 0]])
    paths = before, after, np.full(3, 0.15), np.ones(3)
    pairs, distances, fractions = run(quern, provider, "close_pairs", *paths)
    assert (pairs.tolist(), distances.tolist(), fractions.tolist()) == ([[0, 1]], [0.25], [0.5])


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ("field --shape 4x2 5x3 5", "the points must be n x 3"),
        ("field --shape 4x3 5x3 4", "5 positions need a vector of 5 masses"),
        ("jerks --shape 4x3 5x3 5x3 5x3 5", "the points' velocities must be 4 x 3"),
        (
            "field --shape 4x3 4x3 4 --set softening=-1",
            "the softening must be finite and at least 0",
        ),
        ("close_pairs --shape 4x3 4x3 3 4", "4 positions need a vector of 4 reaches"),
        ("close_pairs --shape 4x3 4x3 4 4 --set most=-1", "`most` must be at least 0"),
    ],
)
def test_a_wrong_input_is_named(quern, job, cause):
    assert cause in quern.error(f"explain nbody.{job}")


@pytest.mark.parametrize("operation", OUTPUTS)
def test_one_shape_is_enough_to_explain_an_operation(quern, operation):
    assert "100: highway on cpu" in quern(f"explain nbody.{operation} --shape 100x3 --device cpu")


def test_bench_of_the_domain_times_each_direct_operation(quern):
    report = quern.json("bench nbody --device cpu --provider highway --precision f32 --repeat 1")
    names = {f"nbody.{name}" for name in ["accelerations", "potentials", *OUTPUTS]}
    assert {timing["op"] for timing in report["timings"] if timing["seconds"] > 0} >= names
