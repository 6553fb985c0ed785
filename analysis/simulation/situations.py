"""How the way that advice comes changes a simulated person's openness to it. These are the demo's planted effects."""

from dataclasses import dataclass

# Each is added to the log odds that a person reconsiders their answer, and a tenth of it to how far they then move.
# They are far larger than real effects, so that a small demonstration finds them every time.
BY_SOURCE = {"ai": 0.0, "people": -2.5, "expert": 2.5}
EXPLAINED, NO_CONFIDENCE, WITH_QUESTION, AFTER_WAIT = 2.5, -3.0, 2.5, -2.5
# Feedback shows that the advice is better than the person, a little more each time.
EACH_FEEDBACK, MOST_FEEDBACKS = 0.4, 8


@dataclass(frozen=True)
class Situation:
    source: str = "ai"
    explained: bool = False
    states_confidence: bool = True
    with_question: bool = False
    waited: bool = False
    # How many trials the person has had feedback on.
    feedbacks: int = 0

    @property
    def pull(self) -> float:
        return (
            BY_SOURCE[self.source]
            + EXPLAINED * self.explained
            + NO_CONFIDENCE * (not self.states_confidence)
            + WITH_QUESTION * self.with_question
            + AFTER_WAIT * self.waited
            + EACH_FEEDBACK * min(self.feedbacks, MOST_FEEDBACKS)
        )
