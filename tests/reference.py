"""The formulas of docs/method.md as plain loops. It shares no code with the product."""

import math
import statistics
from collections import defaultdict
from math import sqrt

import numpy as np


class Reference:
    def __init__(self, ratings, settings, clusters=None, held=None):
        """`ratings` maps (user, item) to a rating. `held` is what a refresh leaves as it was."""
        self.s, self.clusters = settings, clusters
        self.by_user, self.by_item = defaultdict(dict), defaultdict(dict)
        for (user, item), rating in ratings.items():
            self.by_user[user][item] = self.by_item[item][user] = rating
        values = list(ratings.values())
        held = held or {"mean": sum(values) / len(values), "low": min(values), "high": max(values), "items": {}}
        self.mean, self.low, self.high, self.held = held["mean"], held["low"], held["high"], held["items"]
        self.implicit = settings["feedback"] == "implicit"
        self.typical = statistics.geometric_mean([value for value in values if value > 0] or [1])
        self.item_bias = {item: stored["bias"] for item, stored in self.held.items()}
        user_bias = defaultdict(float)
        for _ in range(10):
            for item, raters in self.by_item.items():
                if item not in self.held:
                    residuals = [rating - self.mean - user_bias[user] for user, rating in raters.items()]
                    self.item_bias[item] = sum(residuals) / (len(residuals) + 5)
            user_bias = {user: self.user_bias(history) for user, history in self.by_user.items()}

    def user_bias(self, history):
        return sum(r - self.mean - self.item_bias.get(item, 0) for item, r in history.items()) / (len(history) + 5)

    def baseline(self, history, item):
        return self.mean + self.user_bias(history) + self.item_bias.get(item, 0)

    def centre(self, history, item):
        centering = "none" if self.implicit else self.s["centering"]
        if centering == "item":
            raters = self.by_item[item]
            return self.held[item]["center"] if item in self.held else sum(raters.values()) / len(raters)
        if centering == "user":
            return sum(history.values()) / len(history)
        return self.baseline(history, item) if centering == "baseline" else 0

    def vector(self, item):
        centred = {
            user: float(rating > 0) if self.implicit else rating - self.centre(self.by_user[user], item)
            for user, rating in self.by_item[item].items()
        }
        return {user: value if abs(value) > 1e-10 else 0 for user, value in centred.items()}

    def common(self, a, b):
        return self.by_item[a].keys() & self.by_item[b].keys()

    def similarity(self, a, b):
        common, vectors = self.common(a, b), {a: self.vector(a), b: self.vector(b)}
        if len(common) < self.s["min_support"] or (self.s["within_cluster"] and self.clusters[a] != self.clusters[b]):
            return 0
        norms = 1
        for item, vector in vectors.items():
            over = common if self.s["norms"] == "corated" else vector
            if item in self.held and self.s["norms"] == "all":
                in_view = [user for user in vector if self.by_user[user].keys() - self.held.keys()]
                norms *= max(self.held[item]["norm"], sqrt(sum(vector[user] ** 2 for user in in_view)))
            else:
                norms *= sqrt(sum(vector[user] ** 2 for user in over))
        cosine = sum(vectors[a][user] * vectors[b][user] for user in common) / norms if norms else 0
        return cosine * len(common) / (len(common) + self.s["shrinkage"]) if cosine > 1e-7 else 0

    def neighbors(self, item):
        scores = {other: self.similarity(item, other) for other in self.by_item if other != item}
        return best(scores, self.s["stored_neighbors"])

    def vote(self, history, target, neighbor):
        if self.s["estimator"] == "average":
            return history[neighbor]
        if self.s["estimator"] == "offset":
            return history[neighbor] - self.centre(history, neighbor)
        common = self.common(target, neighbor)
        x, y = ([self.by_item[item][user] for user in common] for item in (neighbor, target))
        slope = np.polyfit(x, y, 1)[0] if len(set(x)) > 1 else 1
        return np.mean(y) + slope * (history[neighbor] - np.mean(x))

    def predict(self, history, item):
        stored = self.neighbors(item) if item in self.by_item else {}
        voters = [other for other in stored if other in history][: self.s["neighbors"]]
        if voters:
            offset = self.s["estimator"] == "offset"
            total = sum(stored[other] for other in voters) + self.s["damping"] * offset
            value = sum(stored[other] * self.vote(history, item, other) for other in voters) / total
            value += self.centre(history, item) * offset
        else:
            value = self.baseline(history, item)
        return min(max(value, self.low), self.high), len(voters)

    def preference(self, rating):
        bottom = min(self.low, 1)
        start = bottom + (self.high - bottom) / 3
        if self.implicit:
            return 2 / (1 + math.sqrt(self.typical / rating)) if rating > 0 else 0
        if rating >= self.high:
            return 1
        x = max(0, (rating - start) / (self.high - start))
        return x * (2 - x)

    def weights_into(self, target):
        overlaps = {
            other: len(common) / (len(self.by_item[target]) ** 0.3 * len(raters) ** 0.7 + 10)
            for other, raters in self.by_item.items()
            if other != target and len(common := self.common(target, other)) >= self.s["min_support"]
        }
        near = list(best(overlaps, self.s["weight_neighbors"]))

        def gram(a, b):
            return sum(
                self.preference(self.by_item[a][u]) * self.preference(self.by_item[b][u]) for u in self.common(a, b)
            )

        if not near:
            return {}
        matrix = np.array([[gram(a, b) for b in near] for a in near], float)
        matrix += np.diag(self.s["ridge"] + self.s["popularity_ridge"] * matrix.diagonal())
        solution = np.linalg.solve(matrix, [gram(a, target) for a in near])
        return {source: weight for source, weight in zip(near, solution, strict=True) if abs(weight) > 1e-9}

    def weights(self):
        """Source to target to weight, largest first."""
        by_source = defaultdict(dict)
        for target in self.by_item:
            for source, weight in self.weights_into(target).items():
                by_source[source][target] = weight
        return {
            source: {t: row[t] for t in best({t: abs(w) for t, w in row.items()}, self.s["stored_weights"])}
            for source, row in by_source.items()
        }

    def scores(self, history, weights):
        liked = {item: self.preference(rating) for item, rating in history.items() if self.preference(rating) > 0}
        scores = defaultdict(float)
        for item, preference in liked.items():
            for target, weight in list(weights.get(item, {}).items())[: self.s["score_budget"] // min(len(liked), 100)]:
                scores[target] += preference * weight
        return {item: score for item, score in scores.items() if score > 0 and item not in history}


def best(scores, limit):
    """The positive scores, highest first at the precision that is stored, and then by smaller id."""
    order = sorted((item for item in scores if scores[item] > 0), key=lambda item: (-np.float32(scores[item]), item))
    return {item: scores[item] for item in order[:limit]}
