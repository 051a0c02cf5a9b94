"""Random probabilistic automata, and samples drawn from them without the library's sampler."""

from itertools import product

import numpy as np

from spectral_nb.sequences import WFA


def planted(seed, n_states=3, alphabet="abc"):
    rng = np.random.default_rng(seed)
    moves = 0.85 * rng.dirichlet(np.full(len(alphabet) * n_states + 1, 0.3), size=n_states)
    moves[:, -1] += 0.15
    operators = moves[:, :-1].reshape(n_states, len(alphabet), n_states).transpose(1, 0, 2)
    return WFA(rng.dirichlet(np.ones(n_states)), operators, moves[:, -1], alphabet)


def draw(wfa, n_strings, seed=0):
    rng, k = np.random.default_rng(seed), wfa.n_states
    thresholds = wfa.operators.transpose(1, 0, 2).reshape(k, -1).cumsum(axis=1)
    strings = []
    for state in rng.choice(k, n_strings, p=wfa.initial):
        string = ""
        while (move := thresholds[state].searchsorted(rng.random())) < thresholds.shape[1]:
            string, state = string + wfa.alphabet[move // k], move % k
        strings.append(string)
    return strings


def all_strings(max_length, alphabet="abc"):
    return ["".join(own) for length in range(max_length + 1) for own in product(alphabet, repeat=length)]


def weights(wfa, strings):
    return np.array([wfa.weight(string) for string in strings])
