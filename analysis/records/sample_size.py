"""What a study's size was planned from."""

from analysis.records.fitted import Record


class SizePlan(Record):
    smallest_effect: float
