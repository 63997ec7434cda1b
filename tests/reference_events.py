"""Events, repeats and baskets in plain loops. An event is a row of `events`, with its time as a number or None."""

import math
from collections import Counter, defaultdict

WEIGHTS = {"purchase": 1, "like": 1, "cart": 0.5, "view": 0.1, "impression": 0, "dislike": -1, "return": -1}
TAKING = ("purchase", "like")


def moment(time):
    return -math.inf if time is None else time


def count(events):
    """The rating of one pair, from its kinds, amounts and times."""
    taken = [(amount, moment(time)) for kind, amount, time in events if kind in TAKING and amount > 0]
    returned = [
        (kind, abs(amount), moment(time))
        for kind, amount, time in events
        if (kind == "return" and amount) or (kind in TAKING and amount < 0)
    ]
    disliked = [(abs(amount), moment(time)) for kind, amount, time in events if kind == "dislike"]
    bought, sent_back = sum(amount for amount, _ in taken), sum(amount for _, amount, _ in returned)
    last_taken = max((time for _, time in taken), default=-math.inf)
    if any(time >= last_taken for _, time in disliked) or (
        round(sent_back - bought, 9) >= 0 and any(time >= last_taken for _, _, time in returned)
    ):
        against = sum(abs(WEIGHTS[kind]) * amount for kind, amount, _ in returned) + sum(a for a, _ in disliked)
        return -max(against, 1)
    looked = max(sum(WEIGHTS[kind] * amount for kind, amount, _ in events if kind in ("cart", "view")), 0)
    return looked + max(bought - sent_back, max((min(amount, 1) for amount, _ in taken), default=0))


def ratings(events):
    by_pair = defaultdict(list)
    for user, item, kind, amount, time, _ in events:
        if user is not None:
            by_pair[user, item].append((kind, amount, time))
    return {pair: count(own) for pair, own in by_pair.items()}


def purchases(events):
    return [event for event in events if event[2] in TAKING and event[3] > 0]


def reorders(events, item):
    orders = Counter(user for user, bought, *_ in purchases(events) if bought == item and user is not None)
    return (sum(orders.values()) + 5) / (len(orders) + 5)


def again(events, user, item, preference, half_life):
    own = [(bought, moment(time)) for buyer, bought, _, _, time, _ in purchases(events) if buyer == user]
    orders = sorted({time for _, time in own}, reverse=True)
    weights = {time: 0.5 ** (later / half_life) for later, time in enumerate(orders)}
    share = sum(weights[time] for bought, time in own if bought == item) / (1 + sum(weights.values()))
    return preference ** (1 / len(orders)) * share * reorders(events, item)


def companions(events):
    kept = defaultdict(float)
    for user, item, kind, amount, _, basket in events:
        kept[user, item, basket] += -abs(amount) if kind == "return" else amount if WEIGHTS[kind] == 1 else 0
    baskets = defaultdict(set)
    for (user, item, basket), amount in kept.items():
        if basket is not None and amount > 0:
            baskets[item].add((user, basket))
    sizes = Counter(basket for own in baskets.values() for basket in own)

    def similarity(own, theirs):
        shared = own & theirs
        weight = sum(min(1, 30 / sizes[basket]) ** 2 for basket in shared)
        return weight / math.sqrt((len(own) + 100) * (len(theirs) + 100)) * len(shared) / (len(shared) + 10)

    return {
        (item, other): similarity(own, theirs)
        for item, own in baskets.items()
        for other, theirs in baskets.items()
        if item != other and own & theirs
    }
