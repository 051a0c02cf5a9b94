"""Topics in the State of the Union addresses: a tree of atoms beside scikit-learn's NMF and LDA."""

import re
from functools import partial
from itertools import product

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from benchmarks.harness import QUICK, main, timed
from spectral_nb.datasets import fetch_sotu
from spectral_nb.dictionary import Groups, StructuredDictionaryLearning
from spectral_nb.optim import L1Ball

TREE = Groups.tree([-1, *[0] * 4, *np.repeat([1, 2, 3, 4], 3)])
N_TOPICS = TREE.n_atoms


def paragraphs(text, n_words=120):
    """Runs of whole sentences with at least `n_words` words. The texts have lost their own breaks."""
    words = []
    for sentence in re.split(r"(?<=[.?!])\s+", text):
        words += sentence.split()
        if len(words) >= n_words:
            yield " ".join(words)
            words = []


def read_counts():
    """Word counts for training, validation and test. Whole addresses are held out: one in ten for each."""
    texts = fetch_sotu().texts[:: 5 if QUICK else 1]
    parts = [[], [], []]
    for number, text in enumerate(texts):
        parts[{3: 1, 8: 2}.get(number % 10, 0)] += paragraphs(text)
    vectoriser = CountVectorizer(
        stop_words="english", token_pattern=r"\b[a-z]{3,}\b", max_features=200 if QUICK else 2000
    ).fit(parts[0])
    return [vectoriser.transform(part) for part in parts], vectoriser.get_feature_names_out()


def coherence(top_words, counts):
    """The mean normalised pointwise mutual information of each topic's pairs of top words, from -1 to 1."""
    scores = []
    for words in top_words:
        present = counts[:, words].toarray() > 0
        joint = present.T.astype(float) @ present / len(present) + 1e-12
        information = np.log(joint / np.outer(joint.diagonal(), joint.diagonal())) / -np.log(joint)
        scores.append(information[np.triu_indices(len(words), 1)].mean())
    return np.mean(scores)


def completion(predict, counts, frequencies):
    """Show `predict` half of each paragraph's words. Returns the rest's perplexity at any smoothing."""
    shown = counts.copy()
    shown.data = np.random.default_rng(0).binomial(counts.data, 0.5)
    shown.eliminate_zeros()
    hidden, guesses = (counts - shown).tocoo(), normalize(predict(shown), "l1")
    guesses[guesses.sum(axis=1) == 0] = frequencies

    def perplexity(smoothing):
        mixed = (1 - smoothing) * guesses[hidden.row, hidden.col] + smoothing * frequencies[hidden.col]
        return np.exp(-np.average(np.log(mixed), weights=hidden.data))

    return perplexity


def clustered_start(rows, seed):
    """The mean row, the means of four clusters, and those of three clusters within each."""

    def split(part, n_clusters):
        labels = KMeans(n_clusters, n_init=3, random_state=seed).fit_predict(part)
        return [part[labels == label] for label in range(n_clusters)]

    branches = split(rows, 4)
    leaves = [leaf for branch in branches for leaf in split(branch, 3)]
    return normalize(np.vstack([np.asarray(part.mean(axis=0)) for part in [rows, *branches, *leaves]]), "l1")


def learn_atoms(rows, seed, *, groups, clustered):
    return StructuredDictionaryLearning(
        n_components=N_TOPICS,
        groups=groups,
        exponent=0.5,
        alpha=6e-5,
        positive=True,
        atom_constraint=L1Ball(positive=True),
        batch_size=256,
        max_iter=3,
        dict_init=clustered_start(rows, seed) if clustered else None,
        random_state=seed,
    ).fit(rows)


def learn_nmf(rows, seed):
    return NMF(N_TOPICS, init="nndsvdar", max_iter=1000, random_state=seed).fit(rows)


def fit_on_tfidf(learn, counts, seed):
    """The topics, and a function from the counts shown to the proportions expected."""
    weighting = TfidfTransformer().fit(counts)
    model = learn(weighting.transform(counts), seed)
    topics = model.components_
    return topics, lambda shown: model.transform(weighting.transform(shown)) @ topics / weighting.idf_


def fit_lda(counts, seed):
    model = LatentDirichletAllocation(N_TOPICS, max_iter=2 if QUICK else 30, random_state=seed).fit(counts)
    topics = normalize(model.components_, "l1")
    return topics, lambda shown: model.transform(shown) @ topics


METHODS = {
    "tree": partial(fit_on_tfidf, partial(learn_atoms, groups=TREE, clustered=True)),
    "tree, random start": partial(fit_on_tfidf, partial(learn_atoms, groups=TREE, clustered=False)),
    "no tree": partial(fit_on_tfidf, partial(learn_atoms, groups=None, clustered=True)),
    "NMF": partial(fit_on_tfidf, learn_nmf),
    "LDA": fit_lda,
}


def against_sklearn():
    """Coherence and perplexity on held-out addresses. Validation chooses each model's smoothing."""
    (train, validation, test), words = read_counts()
    frequencies = np.asarray(train.sum(axis=0)).ravel() / train.sum()
    METHODS["tree"](train[:300], 0)  # Compiles the kernels.
    for (method, fit), seed in product(METHODS.items(), range(3)):
        if seed > 0 and (QUICK or method == "LDA"):  # One fit of LDA takes longer than all the others.
            continue
        seconds, (topics, predict) = timed(partial(fit, train, seed))
        smoothing = min(
            [0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5], key=completion(predict, validation, frequencies)
        )
        perplexity, top = completion(predict, test, frequencies), np.argsort(-topics, axis=1)[:, :10]
        yield {
            "method": method,
            "seed": seed,
            "coherence": coherence(top, test),
            "diversity": len(np.unique(top)) / top.size,
            "perplexity": perplexity(smoothing),
            "unigram_perplexity": perplexity(1),
            "seconds": seconds,
            "top_words": [" ".join(words[row[:6]]) for row in top],
        }


if __name__ == "__main__":
    main(against_sklearn)
