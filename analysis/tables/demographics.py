"""The demographic columns that the behaviour models use, as any table may hold them."""

from analysis.tables.columns import Column

UNSTATED = ("prefer not to say", "rather not say", "unknown", "I don't know", "don't know", "DATA_EXPIRED")
SEXES = {"male": "male", "m": "male", "man": "male", "female": "female", "f": "female", "woman": "female"}
# The paper's feature has two values, so any other answer counts as not given.
OTHER_SEXES = ("other", "other/unknown", "non-binary", "intersex", "diverse")
YES_OR_NO = {"yes": "yes", "y": "yes", "true": "yes", "1": "yes", "no": "no", "n": "no", "false": "no", "0": "no"}

DEMOGRAPHICS = (
    Column("ai_belief", "number", range=(-1, 1), missing=UNSTATED),
    Column("age", "number", range=(1, 120), missing=UNSTATED),
    Column("sex", "choice", choices=SEXES, missing=UNSTATED + OTHER_SEXES, hint="Leave it empty if it is neither."),
    Column("programming", "choice", choices=YES_OR_NO, missing=UNSTATED),
    Column("socioeconomic_status", "number", range=(1, 10), missing=UNSTATED),
    Column("ai_presence", "number", range=(0, 1), missing=UNSTATED),
    Column("education", "number", range=(1, 8), missing=UNSTATED),
)
