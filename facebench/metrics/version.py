"""The version of the scoring."""

# Raise it with any change to a result's values, intervals or keys, or to the meaning of a packed sampling
# error. A server rescores the results of lower versions, and never pairs the errors of different ones.
SCORING_VERSION = 3
