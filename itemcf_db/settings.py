"""Build settings and the three presets."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from itemcf_db.errors import ItemCFError


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return value


Count = Annotated[int, Field(ge=1, lt=2**31), BeforeValidator(_not_a_flag)]
Amount = Annotated[float, Field(ge=0, le=1e9), BeforeValidator(_not_a_flag)]

_TEXTBOOK = {"shrinkage": 0, "min_support": 1, "estimator": "average", "damping": 0}
PRESETS: dict[str, dict[str, Any]] = {
    "tuned": {},
    "classic": _TEXTBOOK | {"centering": "user"},
    "clustered": _TEXTBOOK
    | {
        "centering": "none",
        "within_cluster": True,
        "stored_neighbors": None,
        "neighbors": None,
        "cluster_sample": 1000,
        "cluster_space": "ratings",
    },
}


class Settings(BaseModel):
    """The defaults are the `tuned` preset. docs/method.md has the formulas."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    preset: Literal["tuned", "clustered", "classic"] = "tuned"
    """Where the settings that you leave out come from."""
    feedback: Literal["explicit", "implicit"] | None = None
    """Ratings, or events and counts. Left out, it is taken from the data."""
    unrated: Literal["auto"] | Annotated[float, Field(allow_inf_nan=False)] | None = "auto"
    """A value that means seen but not rated, such as -1. With auto it is taken from the data."""
    centering: Literal["none", "user", "item", "baseline"] = "baseline"
    """What is subtracted from ratings before the cosine."""
    norms: Literal["all", "corated"] = "all"
    """Whose ratings make the cosine's denominator."""
    shrinkage: Amount = 50
    """Scales a similarity by support / (support + shrinkage)."""
    min_support: Count = 2
    """The fewest common raters that make two items neighbours."""
    within_cluster: bool = False
    """Take similar items only from the item's own cluster."""
    stored_neighbors: Count | None = 200
    """Similar items stored per item; none keeps all."""
    neighbors: Count | None = 20
    """The user's rated items that vote on a prediction; none lets all vote."""
    estimator: Literal["offset", "average", "regression"] = "offset"
    """How votes become a prediction."""
    damping: Amount = 0.1
    """Added to the denominator of the offset estimator."""
    clusters: Count | None = None
    """The number of k-means clusters; none takes sqrt(sampled users / 2)."""
    cluster_sample: Count | None = 5000
    """Users sampled for k-means; none takes all."""
    cluster_space: Literal["embedding", "ratings"] = "embedding"
    """Cluster a normalised embedding, or raw rating vectors."""
    weight_neighbors: Annotated[Count, Field(le=1000)] = 80
    """Items in each top-N regression."""
    stored_weights: Count = 50
    """Top-N weights stored per item."""
    score_budget: Annotated[Count, Field(ge=100)] = 1500
    """About how many weights one list adds up. More is slower and, for long histories, a little better."""
    ridge: Annotated[Amount, Field(gt=0)] = 30
    """The top-N regression's fixed penalty."""
    popularity_ridge: Amount = 0.75
    """The top-N regression's penalty in proportion to a neighbour's popularity."""
    use_time: bool = True
    """Let lists follow trends and the order of a user's ratings, as far as that helps on the latest ones."""
    use_content: bool = True
    """Let titles and tags find neighbours, which carry new items."""
    refresh_share: Annotated[Amount, Field(le=1)] = 0.03
    """A refresh recomputes an item once its changes reach this share of its ratings."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """Equal data, settings and seed give an equal model, apart from clusters, which carry on from the last."""

    def for_queries(self) -> dict[str, Any]:
        """The settings that the SQL functions read."""
        damping = self.damping if self.estimator == "offset" else 0
        return self.model_dump(include={"centering", "estimator", "neighbors", "score_budget"}) | {"damping": damping}

    @classmethod
    def resolve(cls, requested: dict[str, Any]) -> Self:
        try:
            return cls(**PRESETS.get(str(requested.get("preset")), {}) | requested)
        except ValidationError as error:
            problem = error.errors()[0]
            name = problem["loc"][0]
            if problem["type"] == "extra_forbidden":
                known = ", ".join(cls.model_fields)
                raise ItemCFError(f"There is no setting {name!r}. The settings are: {known}.") from None
            raise ItemCFError(f"{name}={problem['input']!r} is not valid. {problem['msg']}.") from None


def carried_over(last: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """No settings repeat the last build's. New ones start afresh, except for those that describe the data."""
    return {name: value for name, value in last.items() if name in ("feedback", "unrated") or not given} | given
