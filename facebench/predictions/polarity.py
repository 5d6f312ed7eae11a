"""Whether higher or lower scores mean more alike: by the user's word, or by an exact, known heading."""

import re
from typing import get_args

import numpy as np

from facebench.datasets.truth import Trials
from facebench.predictions.format import Answers, Options
from facebench.predictions.read_as import Polarity
from facebench.tables.problems import Problem, Question, Rejected, Unclear, quoted
from facebench.tables.table import plain_name

# `cosine` alone says nothing: it is used for both. Nor does `neg_distance`, `1-sim` or `cos_angle`.
KIND = r"((pred(icted)?|face|pair|cos(ine)?|l[12]|euclid(ean)?|angular|hamming|manhattan|squared)_?)*"
HEADINGS: dict[Polarity, re.Pattern[str]] = {
    "similarity": re.compile(rf"{KIND}(similarit(y|ies)|sims?)(_scores?)?"),
    "distance": re.compile(rf"{KIND}(distances?|dists?)(_(scores?|l2|cosine))?|angles?(_(deg|rad)[a-z]*)?"),
}
PLURALS = {"similarity": "similarities", "distance": "distances"}


def polarity_of(heading: str) -> Polarity | None:
    if len(heading) > 60 or re.match(r"\W*[-\N{MINUS SIGN}]", heading):
        return None
    return next((name for name, known in HEADINGS.items() if known.fullmatch(plain_name(heading))), None)


def stated_polarity(heading: str, trials: Trials, options: Options) -> Polarity:
    """An open protocol may assume similarities, since its labels show scores that run backwards."""
    named = polarity_of(heading)
    if named and options.polarity and options.polarity != named:
        raise Rejected(
            Problem(
                f"You said that the scores are {PLURALS[options.polarity]}, but the heading "
                f"{quoted(heading)} says {PLURALS[named]}. Leave that to the heading, or rename the column."
            )
        )
    polarity = options.polarity or named
    if polarity is None and trials.sealed:
        raise Unclear(
            Problem(
                "Say whether the scores are similarities (higher is more alike) or distances (lower is), or "
                "name the column `similarity` or `distance`."
            ),
            question=Question("polarity", get_args(Polarity)),
        )
    return polarity or "similarity"


def as_similarities(scores: Answers, polarity: Polarity) -> Answers:
    """Higher is more alike, and FAIL is below every score."""
    similarities = -scores if polarity == "distance" else scores
    return np.where(np.isnan(similarities), -np.inf, similarities) if np.isnan(scores.min()) else similarities
