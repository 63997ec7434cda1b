"""A small catalogue of invented films, with ratings that follow taste, for the demo."""

from itertools import product

import numpy as np

GENRES = {
    "Space": ("Voyage to,Pirates of,Signal from,Last Shuttle to", "Planet Nine,the Tin Moon,Nebula X,the Comet Belt"),
    "Mystery": (
        "Murder at,The Clue at,Vanished at,An Alibi for",
        "Fog Manor,the Night Ferry,Platform 13,the Wax Museum",
    ),
    "Romance": (
        "A Kiss in,Letters from,One Summer in,Married in",
        "Lilac Bay,the Rose Garden,Little Venice,the Vineyard",
    ),
    "Western": (
        "Showdown at,The Sheriff of,Stagecoach to,Outlaws of",
        "Dusty Gulch,Cactus Flats,Mule Creek,Rattler Pass",
    ),
    "Horror": ("The Curse of,It Came from,Screams in,Midnight in", "the Cellar,Crow Swamp,the Old Crypt,the Attic"),
    "Cartoon": ("Ducklings in,A Picnic in,Tiny Robots in,Puppies of", "Jelly Town,Sock Land,Button Wood,Bubble Valley"),
}
VIEWERS = 100
NEW_FILM = {"title": "Return to Planet Nine", "tags": "Space"}
START, MONTH = 1_672_531_200, 30 * 86_400  # the first day of 2023, in seconds
Film = dict[str, object]


def made_up_films() -> tuple[list[dict[str, int]], list[Film]]:
    """Ratings and films. Each viewer loves one genre and likes another.

    A film of each genre comes out every month, and is watched for two. The last film has no ratings yet.
    """
    films: list[Film] = []
    for genre, (openings, places) in GENRES.items():
        for opening, place in product(openings.split(","), places.split(",")):
            films.append({"item_id": len(films) + 1, "title": f"{opening} {place}", "tags": genre})
    random = np.random.default_rng(0)
    genre_of = np.repeat(np.arange(len(GENRES)), len(films) // len(GENRES))
    quality, fame = random.normal(0, 0.4, len(films)), random.uniform(0.5, 1.2, len(films))
    ratings = []
    for viewer in range(1, VIEWERS + 1):
        loved, liked = random.choice(len(GENRES), 2, replace=False)
        taste = 1.0 * (genre_of == loved) + 0.45 * (genre_of == liked)
        stars = np.clip(np.round(2.3 + 2.2 * taste + quality + random.normal(0, 0.5, len(films))), 1, 5)
        for film in np.flatnonzero(random.random(len(films)) < fame * (0.08 + 0.65 * taste)):
            ratings.append({"user_id": viewer, "item_id": int(film) + 1, "rating": int(stars[film])})
    for rating in ratings:
        month = (rating["item_id"] - 1) % (len(films) // len(GENRES)) + random.random() + random.random()
        rating["time"] = START + int(month * MONTH)
    return ratings, [*films, {"item_id": len(films) + 1, **NEW_FILM}]
