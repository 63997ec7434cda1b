"""Names each cluster from the tags, or else the title words, that set it apart from the rest."""

import numpy as np
from scipy import sparse

from itemcf_db.arrays import Array, ItemStats
from itemcf_db.model.terms import Described, Terms

TERMS, MOST_TERMS = 3, 6
WORD_SAY = 0.3  # beside a tag's


def name_clusters(described: Described, items: ItemStats) -> dict[int, str]:
    """A cluster with no terms of its own gets no name. No two names are alike."""
    catalogue, words, tags = described
    rated = np.flatnonzero(np.isin(catalogue.items, np.flatnonzero(items.ratings)))
    if not len(rated):
        return {}
    places = catalogue.items[rated]
    ids, clusters = np.unique(items.cluster_id[places], return_inverse=True)
    # A cluster is known by its popular items.
    members = sparse.csr_array((np.sqrt(items.ratings[places]), (clusters, rated)), (len(ids), len(catalogue.items)))
    scores = sparse.hstack([_distinctness(members, tags), WORD_SAY * _distinctness(members, words)], format="csr")

    names: dict[int, str] = {}
    for row in np.argsort(-members.sum(axis=1), kind="stable"):
        span = slice(scores.indptr[row], scores.indptr[row + 1])
        best = np.argsort(-scores.data[span], kind="stable")[: 4 * MOST_TERMS]
        terms = _spelt(scores.indices[span][best[scores.data[span][best] > 0]], tags, words)
        tried = [", ".join(terms[:count]) for count in range(TERMS, MOST_TERMS + 1)]
        if terms:
            tried.append(f"{tried[0]} ({ids[row]})")
            names[int(ids[row])] = next(name for name in tried if name not in names.values())
    return names


def _distinctness(members: sparse.csr_array, terms: Terms) -> sparse.csr_array:
    """Clusters x terms: the share of the cluster that has the term, times the log of how unusual that is."""
    sizes, sums = members.sum(axis=1), (members @ terms.held).tocoo()
    shares, usual = sums.data / sizes[sums.row], sums.sum(axis=0)[sums.col] / sizes.sum()
    scores = sparse.csr_array((shares * np.log(1.05 * shares / usual), (sums.row, sums.col)), sums.shape)
    # One item's title does not name the others.
    holders = members.sign() @ terms.held
    return scores * (holders > 1)


def _spelt(columns: Array, tags: Terms, words: Terms) -> list[str]:
    """Each term once. A number or a letter in a title, such as a year or a size, says too little."""
    found: dict[str, str] = {}
    for column in columns:
        is_tag = column < len(tags.names)
        term = tags.names[column].as_py() if is_tag else words.names[column - len(tags.names)].as_py().capitalize()
        if is_tag or (len(term) > 2 and not term.isdigit()):
            found.setdefault(term.lower(), term)
    return list(found.values())
