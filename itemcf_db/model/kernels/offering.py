"""Turns one row's scored pairs into offers to the lists that they could enter."""

from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array
from itemcf_db.model.kernels.compiling import kernel, whole
from itemcf_db.model.kernels.heaps import Offers, make_key, push, score_of

LEAST = np.float32(1e-30)


class Lists(NamedTuple):
    """One kind of list."""

    length: int
    floors: Array  # per row, the least score that can still enter


class Scored(NamedTuple):
    """One row's pairs with the rows before it."""

    others: Array
    supports: Array
    forward: Array  # the other's score in the row's list
    backward: Array  # the row's score in the other's list


@kernel
def select(labels: Array, row: int, scored: Scored, lists: Lists, offers: Offers, count: int) -> int:
    """Offer the row its best others, and offer it to each list that it can enter. Returns the new count of offers."""
    others, supports, forward, backward = scored
    items, keys, payloads = offers
    floors = lists.floors

    end = count + min(lists.length, len(others))
    best_keys, best_payloads = keys[count:end], payloads[count:end]
    kept, floor = whole(0), LEAST
    for at in range(len(others)):
        if forward[at] >= floor:
            kept = push(best_keys, best_payloads, kept, make_key(forward[at], labels[others[at]]), supports[at])
            if kept == lists.length:
                floor = floors[row] = score_of(best_keys[0])
    items[count : count + kept] = labels[row]
    count += kept

    for at in range(len(others)):
        if backward[at] >= max(floors[others[at]], LEAST):
            items[count], payloads[count] = labels[others[at]], supports[at]
            keys[count] = make_key(backward[at], labels[row])
            count += 1
    return count


@kernel
def room_for(capacity: int) -> Offers:
    return Offers(np.empty(capacity, np.int32), np.empty(capacity, np.uint64), np.empty(capacity, np.int32))


@kernel
def with_room(offers: Offers, count: int, more: int) -> Offers:
    if count + more <= len(offers.items):
        return offers
    larger = room_for(2 * (count + more))
    for at in range(count):
        larger.items[at], larger.keys[at], larger.payloads[at] = offers.items[at], offers.keys[at], offers.payloads[at]
    return larger


@kernel
def first_offers(offers: Offers, count: int) -> Offers:
    return Offers(offers.items[:count], offers.keys[:count], offers.payloads[:count])
