"""What the leak audit tells the organiser: how bad a score is, its causes, and the way out."""

from collections.abc import Sequence

# Raise it when the audit learns a new kind of leak, so that a server redoes the audits it has stored.
AUDIT_VERSION = 2
CLEAN = "A model that saw only the issued list did not clearly beat chance."
NO_LIST = "No list of trials is issued, only the images' names."
TOO_FEW = "There are too few trials of each label to audit."
# By the share of the way from chance to a perfect score.
VERDICTS = {
    0.8: "This is severe: the list gives nearly every label away, so a board would not measure face models.",
    0.2: "This is serious: an entrant who uses the list gains more than good methods differ by.",
    0.0: "This is slight, but enough to reorder close entries.",
}
CAUSES = {
    "order": "The order of the rows tells labels.",
    "names": "The ids or image names tell labels.",
    "graph": "Which images share a pair tells labels, whatever the images are called.",
    "neighbours": "One pair helps to decide another: its label follows from those of the pairs that share "
    "its images, so weighing their scores together beats scoring each pair alone.",
}
# An issued list is never changed, so each way out is a new dataset.
NEW_PAIRS = (
    "Renaming cannot mend this. Draw a new list with `facebench pairs IMAGES --out truth.csv`, which puts "
    "each image in one pair only. Import it as a new sealed table, under another slug and with new ids."
)
OWN_PAIRS = (
    "Renaming cannot mend this. Make a list that has each image in one pair only. Import it as a new sealed "
    "table, under another slug and with new ids."
)
NEW_NAMES = (
    "Import the same files as a new sealed dataset, under another slug and with new ids. "
    "Hand out only the images that `facebench release` writes from its kit."
)


def finding(causes: Sequence[str], *, score: float, chance: float, matches_pairs: bool) -> str:
    share = (score - chance) / (1 - chance)
    verdict = next(text for least, text in VERDICTS.items() if share >= least)
    steps = NEW_NAMES
    if {"graph", "neighbours"} & set(causes):
        steps = NEW_PAIRS if matches_pairs else OWN_PAIRS
    return " ".join([verdict, *(CAUSES[cause] for cause in causes), steps])
