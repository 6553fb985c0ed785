from studies.models.answers import PageAnswers
from studies.models.bonus import Bonus, BonusBatch
from studies.models.design import Arm, Item
from studies.models.imported import ImportedColumn, LeftOutRows
from studies.models.participant import Demographics, Feedback, Participant
from studies.models.prolific import DebriefMessage, Payout, ProlificStudy, Submission
from studies.models.registration import Registration
from studies.models.staff import AuditEntry, Membership, Role
from studies.models.study import Study
from studies.models.trial import Trial

__all__ = [
    "Arm",
    "AuditEntry",
    "Bonus",
    "BonusBatch",
    "DebriefMessage",
    "Demographics",
    "Feedback",
    "ImportedColumn",
    "Item",
    "LeftOutRows",
    "Membership",
    "PageAnswers",
    "Participant",
    "Payout",
    "ProlificStudy",
    "Registration",
    "Role",
    "Study",
    "Submission",
    "Trial",
]
