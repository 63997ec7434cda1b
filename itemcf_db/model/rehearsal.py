"""Hides some of the latest events, so that a blend can be judged on finding them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import NO_TIME, Array, Ratings
from itemcf_db.model import lots
from itemcf_db.model.sums import per_user

HIDDEN_SHARE = 0.05
MOST_CASES = 3000  # of each kind
MOST_TRAINING = 1_000_000  # ratings; past this, a sample of the users stands for all
FEW_USERS = 600
WELL_LIKED = 0.8  # a preference; four stars out of five reach it


class Cases(NamedTuple):
    """One user in each of the two: what is known of them, and what they went on to like. Values are preferences."""

    histories: Ratings
    targets: Ratings

    def take(self, which: Array) -> "Cases":
        return Cases(self.histories.of_users(which)[0], self.targets.of_users(which)[0])


class Rehearsal(NamedTuple):
    training: Ratings
    comebacks: Cases
    """Users who came back after the cut."""
    last_steps: Cases
    """Users just before the last thing that they took ahead of the cut, whenever that was."""
    reorders: Cases
    """Users who took something after the cut, new to them or not."""
    reorderers_purchases: Ratings
    """Before the cut."""


def rehearse(ratings: Ratings, liking: Array, purchases: Ratings, *, cut: int, seed: int) -> Rehearsal:
    """`cut` is the last time that the training ratings may have."""
    liked, tickets = replace(ratings, values=liking), lots.tickets(ratings)
    is_past, is_wanted = ratings.times <= cut, liking >= WELL_LIKED
    past_likes = per_user(np.add, ratings, is_past & (liking > 0))

    returned = _sample(
        lots.draw(tickets, seed, "comeback"), (past_likes > 0) & (per_user(np.add, ratings, ~is_past & is_wanted) > 0)
    )
    theirs, places = liked.of_users(returned)
    comebacks = Cases(theirs.where(is_past[places]), theirs.where(~is_past[places] & is_wanted[places]))

    has_steps = (past_likes > 1) & (per_user(np.add, ratings, is_past & (ratings.times != NO_TIME)) > 0)
    step_lots = lots.draw(tickets, seed, "last step")
    # Where there are few users, some must keep their last step for the others' to be learnt from.
    stepping = _sample(step_lots, has_steps & lots.are_among(step_lots, has_steps.sum() / FEW_USERS + 0.5))
    theirs, places = liked.of_users(stepping)
    is_last = _latest(theirs, is_past[places], lots.for_each_rating(theirs, step_lots[stepping])) & is_wanted[places]
    last_steps = Cases(theirs.where(is_past[places] & ~is_last), theirs.where(is_last))

    is_trained = is_past.copy()
    is_trained[places[is_last]] = False
    trainers = lots.are_among(lots.draw(tickets, seed, "training"), MOST_TRAINING / len(is_past))
    training = ratings.where(is_trained & np.repeat(trainers, ratings.lengths))
    reorders = _reorderers(liked, purchases, lots.draw(tickets, seed, "reorder"), cut)
    return Rehearsal(training, comebacks, last_steps, *reorders)


def _reorderers(ratings: Ratings, purchases: Ratings, drawn: Array, cut: int) -> tuple[Cases, Ratings]:
    is_past = purchases.times <= cut
    has_both = (per_user(np.add, purchases, is_past) > 0) & (per_user(np.add, purchases, ~is_past) > 0)
    users = _sample(drawn, has_both)
    histories, (theirs, _) = ratings.of_users(users)[0], purchases.of_users(users)
    later = theirs.where(theirs.times > cut)
    is_first = np.zeros(len(later.items), np.bool_)
    is_first[np.unique(later.pairs, return_index=True)[1]] = True
    return Cases(histories.where(histories.times <= cut), later.where(is_first)), theirs.where(theirs.times <= cut)


def _sample(drawn: Array, eligible: Array) -> Array:
    users = np.flatnonzero(eligible)
    return np.sort(users[np.argsort(drawn[users])[:MOST_CASES]])


def _latest(ratings: Ratings, eligible: Array, drawn: Array) -> Array:
    """Marks each user's latest eligible rating. Lots decide among equal times."""
    order = np.lexsort((drawn, ratings.times, eligible, ratings.users))
    marked = np.zeros(len(eligible), np.bool_)
    marked[order[ratings.starts[1:] - 1]] = True
    return marked
