"""Time and peak memory at a usual size and at ten times it. Each run has a fresh process."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks._rating_data import planted_stars
from benchmarks.harness import QUICK, main, peak_gigabytes, timed
from spectral_nb import datasets
from spectral_nb.dictionary import Recommender, StructuredDictionaryLearning
from spectral_nb.sequences import (
    FrequentBasis,
    Hankel,
    SequenceModel,
    SVDLearner,
    Transducer,
    read_sequences,
    stream_sequences,
)

LINE = 20  # Symbols in a sequence.


def at_two_sizes(job, unit, usual, measure, *arguments):
    """`measure(size, *arguments)` returns the seconds of the part that is timed."""
    if QUICK:
        yield {"job": job, "seconds": measure(max(usual // 1000, 50), *arguments)}
        return
    for size in [usual, 10 * usual]:
        gigabytes, seconds = peak_gigabytes(measure, size, *arguments)
        yield {"job": job, "unit": unit, "size": size, "seconds": seconds, "gigabytes": gigabytes}


def write_corpus(folder, n_symbols):
    """Fresh text, never a repeated sample, from a chain over 12 symbols that remembers the last two."""
    rng, path = np.random.default_rng(0), Path(folder, f"{n_symbols}.txt")
    thresholds = rng.dirichlet(np.full(12, 0.2), size=(12, 12)).cumsum(axis=2)[..., :-1]
    with path.open("wb") as file:
        for first in range(0, n_symbols // LINE, 20_000):
            codes = np.zeros((LINE + 2, min(20_000, n_symbols // LINE - first)), np.uint8)
            for step in range(LINE):
                draws = rng.random((codes.shape[1], 1))
                codes[step + 2] = (thresholds[codes[step], codes[step + 1]] < draws).sum(axis=1)
            text = np.full((codes.shape[1], 2 * LINE), ord(" "), np.uint8)
            text[:, ::2], text[:, -1] = codes[2:].T + ord("a"), ord("\n")
            file.write(text.tobytes())
    return path


def count(n_symbols, basis_size):
    Hankel.from_sequences(["abc", "ab"])  # Loads the kernels.
    with tempfile.TemporaryDirectory() as folder:
        stream = stream_sequences(write_corpus(folder, n_symbols))
        return timed(partial(Hankel.from_sequences, stream, basis=FrequentBasis(size=basis_size)))[0]


def counting():
    yield from at_two_sizes("counting a file", "symbols", 10**7, count, FrequentBasis().size)


def counting_small_basis():
    yield from at_two_sizes("counting a file, basis 200", "symbols", 2 * 10**6, count, 200)


def fit(n_symbols):
    SequenceModel().fit(["abc", "ab"])
    with tempfile.TemporaryDirectory() as folder:
        return timed(
            partial(SequenceModel(random_state=0).fit, read_sequences(write_corpus(folder, n_symbols)))
        )[0]


def fitting():
    yield from at_two_sizes("fitting a list", "symbols", 2 * 10**5, fit)


def score(n_symbols):
    with tempfile.TemporaryDirectory() as folder:
        model = SequenceModel(learner=SVDLearner(30), basis=FrequentBasis(size=200))
        model.fit(read_sequences(write_corpus(folder, 50_000))).score(["a"])
        return timed(partial(model.score, stream_sequences(write_corpus(folder, n_symbols))))[0]


def scoring():
    yield from at_two_sizes("scoring a file", "symbols", 1_500_000, score)


def decode(n_words):
    words, phonemes = (side[:: 500 if QUICK else 40] for side in datasets.load_cmudict().train)
    model = Transducer(learner=SVDLearner(40), basis=FrequentBasis(size=500), random_state=0)
    model.fit(words, phonemes).predict(["word"])
    wanted = np.random.default_rng(0).permutation(datasets.load_cmudict().words)[:n_words].tolist()
    return timed(partial(model.predict, wanted))[0]


def decoding():
    yield from at_two_sizes("decoding", "words", 3000, decode)


def learn_atoms(n_samples):
    rng = np.random.default_rng(0)
    atoms, seconds = rng.normal(size=(30, 40)), 0.0
    StructuredDictionaryLearning().partial_fit(np.where(atoms > 1, np.nan, atoms))
    model = StructuredDictionaryLearning(n_components=36, random_state=0)
    for first in range(0, n_samples, 5000):
        shape = min(5000, n_samples - first), 30
        X = (rng.normal(size=shape) * (rng.random(shape) < 0.1)) @ atoms
        X[rng.random(X.shape) < 1 / 3] = np.nan
        seconds += timed(partial(model.partial_fit, X))[0]
    return seconds


def dictionary():
    yield from at_two_sizes("learning a dictionary from a stream", "samples", 50_000, learn_atoms)


def rate(n_users, n_components):
    Recommender().fit(*planted_stars(20, 50))
    model = Recommender(n_components=n_components, random_state=0)
    return timed(partial(model.fit, *planted_stars(n_users, 100 if QUICK else 1682)))[0]


def ratings():
    yield from at_two_sizes("fitting ratings", "users", 1000, rate, None)


def ratings_fixed_size():
    yield from at_two_sizes("fitting ratings, 24 atoms", "users", 1000, rate, 24)


if __name__ == "__main__":
    main(counting, counting_small_basis, fitting, scoring, decoding, dictionary, ratings, ratings_fixed_size)
