from django.db import models

from studies.models.participant import Participant


class PageAnswers(models.Model):
    """One person's answers to the lab's own questions on one page, or to the question after one trial."""

    # The unique constraint's index serves look-ups by participant.
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="page_answers", db_index=False)
    # The name of the questionnaire or the block.
    page = models.CharField(max_length=30)
    # The trial's position, or 0 for a questionnaire.
    position = models.IntegerField(default=0)
    # The arm that the answers are about. Empty if there is none yet, or if the person has just met several.
    arm = models.CharField(max_length=200, blank=True)
    # By the question's name, as `OwnQuestion` describes. Attention checks are not among them.
    values = models.JSONField(db_column="answers")

    class Meta:
        verbose_name_plural = "page answers"
        constraints = [models.UniqueConstraint(fields=["participant", "page", "position"], name="page_answered_once")]
