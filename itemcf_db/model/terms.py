"""The words of titles, and tags, as a matrix of items x terms."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfTransformer
from sklearn.preprocessing import normalize

from itemcf_db.arrays import Catalogue

MOST_TERMS = 50  # of one item's words, and of its tags
UNSPACED_WORD = r"(\p{Han}|[\p{Katakana}\x{30fc}]+)"  # in Chinese and Japanese


class Terms(NamedTuple):
    """A row for each item of the catalogue, with a 1 for each term that it has."""

    held: sparse.csr_array
    names: pa.Array


class Described(NamedTuple):
    catalogue: Catalogue
    words: Terms
    tags: Terms


def describe(catalogue: Catalogue) -> Described:
    spaced = pc.replace_substring_regex(pc.utf8_lower(catalogue.titles), UNSPACED_WORD, r" \1 ")
    words = pc.split_pattern_regex(spaced, r"[^\pL\pM\pN]+")
    return Described(catalogue, _terms(words, ENGLISH_STOP_WORDS), _terms(catalogue.tags, ()))


def unit_vectors(*parts: Terms) -> sparse.csr_array:
    """TF-IDF. Each part has the same say, or the rare words of a title would drown its tags."""
    weighed = [TfidfTransformer().fit_transform(part.held) for part in parts if part.held.nnz]
    return sparse.csr_array(normalize(sparse.hstack(weighed, format="csr")))


def _terms(lists: pa.Array, ignored: Iterable[str]) -> Terms:
    encoded = pc.list_flatten(lists).dictionary_encode()
    rows, columns = pc.list_parent_indices(lists).to_numpy(), encoded.indices.to_numpy()
    is_ignored = np.asarray(pc.is_in(encoded.dictionary, pa.array(["", *ignored], encoded.dictionary.type)))
    kept = ~is_ignored[columns] & (np.arange(len(rows)) - lists.offsets.to_numpy()[rows] < MOST_TERMS)
    cells = np.ones(np.count_nonzero(kept), np.float32), (rows[kept], columns[kept])
    return Terms(sparse.csr_array(cells, (len(lists), len(encoded.dictionary))).sign(), encoded.dictionary)
