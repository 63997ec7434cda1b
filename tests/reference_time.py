"""The formulas of docs/method.md for trends and next steps, as plain loops. It shares no code with the product.

It is exact for up to 200 ratings, where each time is a tick of its own.
"""

from collections import defaultdict
from itertools import permutations
from math import inf, log

from reference import best


class TimedReference:
    def __init__(self, reference, times, half_life):
        """`times` maps (user, item) to a number, or None."""
        self.reference, self.half_life = reference, half_life
        self.times = {pair: -inf if time is None else time for pair, time in times.items()}
        self.likes = {
            user: {item: reference.preference(r) for item, r in history.items() if reference.preference(r) > 0}
            for user, history in reference.by_user.items()
        }
        self.popularity, self.trend = defaultdict(float), defaultdict(float)
        for user, likes in self.likes.items():
            for item, preference in likes.items():
                self.popularity[item] += preference
                self.trend[item] += preference * self.freshness(self.times[user, item])

    def freshness(self, time):
        later = sum(other > time for other in self.times.values())
        tied = sum(other == time for other in self.times.values())
        oldest, newest = (0.5 ** (age / self.half_life) for age in (later + tied, later))
        return (newest - oldest) * self.half_life / (tied * log(2))

    def share(self, item):
        return self.trend[item] / sum(self.trend.values())

    def lift(self, item):
        usual = self.popularity[item] * sum(self.trend.values()) / sum(self.popularity.values())
        return (self.trend[item] + 1) / (usual + 1)

    def successors(self):
        """Item to successor to weight, strongest first."""
        after = defaultdict(float)
        for user, likes in self.likes.items():
            times = [self.times[user, item] for item in likes]
            for (first, start), (second, end) in permutations(zip(likes, times, strict=True), 2):
                between = sum(start < time < end for time in times)
                if -inf < start < end and between < 10:
                    spread = mean_power(0.85, times.count(start)) * mean_power(0.85, times.count(end))
                    after[first, second] += 0.85**between * spread
                elif -inf < start == end:
                    after[first, second] += 0.25 * mean_power(0.85, times.count(start))
        size = {item: len(raters) + 10 for item, raters in self.reference.by_item.items()}
        return {
            j: best(
                {t: 0.15 * (after[j, t] + 0.2 * after[t, j]) / (size[j] ** 0.5 * size[t] ** 0.45) for t in size}, 60
            )
            for j in size
        }

    def recent(self, user):
        times = {item: self.times[user, item] for item in self.likes[user]}
        shares = {}
        for item, time in times.items():
            later = sum(other > time for other in times.values())
            if later < 8:
                shares[item] = 0.6**later * mean_power(0.6, list(times.values()).count(time))
        return {item: self.likes[user][item] * share / sum(shares.values()) for item, share in shares.items()}

    def scores(self, user, blend, weights, successors):
        """Of the items that the user's own ratings speak for."""
        personal = defaultdict(float)
        for item, preference in self.likes[user].items():
            for target, weight in weights.get(item, {}).items():
                personal[target] += preference * weight / len(self.likes[user]) ** blend["history_power"]
        for item, strength in self.recent(user).items():
            for target, weight in successors[item].items():
                personal[target] += blend["next_weight"] * strength * weight
        return {
            item: (1 + blend["lift_weight"] * (self.lift(item) - 1)) * score + blend["trend_weight"] * self.share(item)
            for item, score in personal.items()
            if score > 0 and item not in self.reference.by_user[user]
        }


def mean_power(base, count):
    return sum(base**power for power in range(count)) / count
