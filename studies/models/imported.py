from django.db import models

from studies.models.study import Study


class ImportedColumn(models.Model):
    """A column of an imported table that is none of ours. Its values are in `Trial.extra`."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="imported_columns", db_index=False)
    name = models.CharField(max_length=250)
    # Whether its values name groups of people, and not single ones. Null until an import has had enough people to tell.
    is_shareable = models.BooleanField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="imported_column_once")]


class LeftOutRows(models.Model):
    """How many rows of imported tables were not stored for one reason. Results and reports state it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="left_out_rows", db_index=False)
    reason = models.CharField(max_length=250)
    rows = models.PositiveBigIntegerField()

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "left-out rows"
        constraints = [models.UniqueConstraint(fields=["study", "reason"], name="left_out_reason_once")]
