"""A small model of each kind, and the answers by which to recognise it.

`python -m tests.models.examples` writes them to the folder of the current format version. Once a version is
released its folder never changes, and neither may the questions in `answers`.
"""

import json
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd

import spectral_nb as snb
from spectral_nb._src.io.saving import FORMAT_VERSION
from spectral_nb.dictionary import Groups, Recommender, StructuredDictionaryLearning
from spectral_nb.optim import ADMM, L1Ball
from spectral_nb.sequences import (
    WFA,
    AlphabeticalBasis,
    ConvexLearner,
    FrequentBasis,
    Hankel,
    RandomProjection,
    SequenceModel,
    SVDLearner,
    Transducer,
)

FOLDER = Path(__file__).parent
SYMBOLS = [7, "7", "é"]
SOUNDS = {"a": ["A"], "b": ["B"], "x": ["K", "S"], "h": []}


def sequences():
    rng = np.random.default_rng(0)
    walks = (np.cumsum(rng.choice([0, 1, 1, 1, 2], rng.integers(7))) % 3 for _ in range(150))
    return [[SYMBOLS[step] for step in walk] for walk in walks]


def lexicon():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list(SOUNDS), rng.integers(2, 6))) + "a" for _ in range(80)]
    return words, [[sound for letter in word for sound in SOUNDS[letter]] for word in words]


def table(n_rows=60):
    """Made without a random generator, whose stream NumPy may change."""
    rows, columns = np.ogrid[:n_rows, :5]
    values = np.sin(rows) * columns + np.cos(3 * rows) * (columns - 2) ** 2
    return pd.DataFrame(np.where((3 * rows + columns) % 7 == 0, np.nan, values), columns=list("vwxyz"))


def ratings():
    pairs = [(f"{user:03}", item) for user in range(30) for item in range(8) if (user + 2 * item) % 5]
    return pairs, [3 + np.sin(int(user)) * np.cos(item) + item / 8 for user, item in pairs]


def automaton_options(**more):
    return {"basis": FrequentBasis(size=12), "random_state": 0, **more}


def dictionary(**more):
    return StructuredDictionaryLearning(alpha=0.1, max_iter=5, random_state=0, **more)


EXAMPLES = {
    "wfa": lambda: WFA([1, 0], np.arange(12).reshape(3, 2, 2) / 100, [0.5, -0.25], SYMBOLS),
    "hankel": lambda: Hankel.from_sequences(sequences(), basis=AlphabeticalBasis(size=12)),
    "hankel_projected": lambda: Hankel.from_sequences(
        sequences(), basis=FrequentBasis(size=12), projection=RandomProjection()
    ),
    "sequences": lambda: SequenceModel(**automaton_options()).fit(sequences()),
    "sequences_refined": lambda: SequenceModel(**automaton_options(refine=True)).fit(sequences()),
    "sequences_convex": lambda: SequenceModel(**automaton_options(learner=ConvexLearner(solver=ADMM()))).fit(
        sequences()
    ),
    "transducer": lambda: Transducer(**automaton_options()).fit(*lexicon()),
    "transducer_refined": lambda: Transducer(**automaton_options(refine=True)).fit(*lexicon()),
    "dictionary": lambda: dictionary(n_components=4).fit(table()),
    "dictionary_tree": lambda: dictionary(
        groups=Groups.tree([-1, 0, 0]), positive=True, atom_constraint=L1Ball(positive=True)
    ).fit(table().abs()),
    "recommender": lambda: Recommender(random_state=0).fit(*ratings()),
}


def answers(model):
    """Lists of numbers, and a `repr` wherever the types of symbols matter."""
    probes = [[], [7], ["7", "é"], [7, "7", "é", 7]]
    if isinstance(model, WFA):
        return {"weights": list(map(model.weight, probes)), "alphabet": repr(model.alphabet)}
    if isinstance(model, Hankel):
        block = {"block": model.block.toarray().tolist(), "shifted": model.shifted(1).toarray().tolist()}
        return block | answers(SVDLearner(n_states=2).learn(model))
    if isinstance(model, SequenceModel):
        return answers(model.wfa_) | {
            "chances": model.predict_proba(probes).tolist(),
            "scores": model.score_samples([*probes, ["new"]]).tolist(),
            "next": repr(model.predict(probes).tolist()),
        }
    if isinstance(model, Transducer):
        words = ["baxa", "haha", "xba"]
        return {
            "outputs": repr(model.predict(words)),
            "scores": model.score_samples(words, model.predict(words)).tolist(),
            "best": [ranking[0][1] for ranking in model.predict_nbest(words)],
        }
    if isinstance(model, Recommender):
        pairs = [("007", 4), ("007", "new"), ("new", 2), (7, 4)]
        folded = deepcopy(model).fold_in([("new", 1), ("new", 3)], [4, 2])
        return {
            "ratings": model.predict(pairs).tolist(),
            "folded": folded.predict(pairs).tolist(),
            "best": repr(model.recommend("003").index.tolist()),
        }
    return {
        "filled": model.impute(table(6)).to_numpy().tolist(),
        "codes": model.transform(table(6)).tolist(),
        "columns": repr(model.feature_names_in_.tolist()),
    }


if __name__ == "__main__":
    target = FOLDER / f"v{FORMAT_VERSION}"
    target.mkdir(exist_ok=True)
    for name, make in EXAMPLES.items():
        model = make()
        snb.save(model, target / f"{name}.npz")
        (target / f"{name}.json").write_text(json.dumps(answers(model)) + "\n", encoding="utf-8")
