"""The parts of a stored result that have rows of their own. Read them through `disclosure` only."""

from django.db import models


class StoredSlice(models.Model):
    """One slice of a stored result."""

    result = models.ForeignKey(
        "evaluation.StoredResult", on_delete=models.CASCADE, related_name="slices", db_index=False
    )
    place = models.PositiveIntegerField()
    # The same for this slice in every result of a board.
    column = models.BigIntegerField()
    # Of the metric that `storing.slice_metric` names.
    main_value = models.FloatField(null=True)

    by = models.TextField()
    value = models.TextField()
    trials = models.PositiveIntegerField()
    metrics = models.JSONField()
    counts = models.JSONField()

    class Meta:
        indexes = [
            models.Index(fields=["result", "place", "trials"], name="slices_in_order"),
            models.Index(fields=["result", "column"], name="slice_of_a_result"),
            models.Index(fields=["column", "main_value", "result", "trials"], name="board_by_slice"),
        ]

    def __str__(self) -> str:
        return f"{self.by}={self.value}"


class SortValue(models.Model):
    """A copy of one value of a stored result, for a board to be sorted by."""

    result = models.ForeignKey(
        "evaluation.StoredResult", on_delete=models.CASCADE, related_name="sort_values"
    )
    # The same for this metric in every result of a board.
    column = models.BigIntegerField()
    value = models.FloatField()

    class Meta:
        indexes = [models.Index(fields=["column", "value", "result"], name="board_by_value")]

    def __str__(self) -> str:
        return str(self.value)
