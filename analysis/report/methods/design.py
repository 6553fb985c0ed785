"""What people met: the items, the pages, what they were told, and what was done to them."""

from analysis.data.trials import Trials
from analysis.records.fieldwork import Fieldwork
from analysis.report.methods.section import Section, by_arm, of_each_study, to_add
from analysis.report.numbers import counted, listed
from analysis.report.sources import Sources
from analysis.report.text.procedure import condition, course
from analysis.stats.arms import in_quotes

MOST_ARMS_DESCRIBED = 24
KINDS = {"text": ("text", "texts"), "image": ("picture", "pictures"), "fields": ("table of facts", "tables of facts")}
QUOTED = "“{}”"


def materials(sources: Sources) -> Section:
    context = sources.context
    analysed = " ".join([_items(sources.trials), _advice(sources), _answers(sources)])
    missing = to_add(
        context,
        "The task, an example item, where the items came from, and what gave the advice.",
        "Where the items came from, and what model gave the advice.",
    )
    examples = [study.materials.example for study in context.fieldwork if study.materials.example]
    return Section("Materials", [*of_each_study(context, _pool), analysed], missing, examples)


def _pool(study: Fieldwork) -> list[str]:
    pool = study.materials
    kinds = listed([counted(count, *KINDS[kind]) for kind, count in pool.kinds.items()])
    others = {"training trial": pool.training_trials, "attention check": pool.attention_trials}
    besides = listed([counted(count, name) for name, count in others.items() if count])
    return [
        f"The items were {kinds}. Each participant was given {pool.trials_each:,} of them, in random order"
        + (f", and {besides}." if besides else "."),
        f"A further {pool.kept_back:,} were kept back for a validation study." if pool.kept_back else "",
        "HACAL generated items and their advice, which came from a simulated AI." if pool.are_generated else "",
    ]


def _items(trials: Trials) -> str:
    if trials.items_are_named:
        return f"The data held {counted(trials.items, 'item')}."
    mark = "equal advice" if trials.format == "slider" else "the same right answer"
    return (
        f"Where the data named no item, trials with {mark} in a task were taken for one item, which gave "
        f"{counted(trials.items, 'item')}."
    )


def _advice(sources: Sources) -> str:
    is_estimate = sources.trials.format == "estimate"
    mean = sources.everyone.mean("advice_error" if is_estimate else "advice_accuracy")
    if mean.value is None:
        return ""
    if is_estimate:
        return f"The advice had a mean absolute error of {mean.text}."
    return f"The advice was right on {mean.text} of trials."


def _answers(sources: Sources) -> str:
    match sources.trials.format:
        case "slider":
            return "Answers were held on a scale from \N{MINUS SIGN}1 (sure of one option) to 1 (sure of the other)."
        case "estimate":
            return "Answers were numeric estimates."
    counts = sources.trials.table["options"].drop_nulls().unique().sort()
    among = (
        "" if counts.is_empty() else f" among {' to '.join(map(str, dict.fromkeys([counts[0], counts[-1]])))} options"
    )
    confident = sources.everyone.scores.holds("confidence_2")
    return f"Answers were choices{among}, {'with a' if confident else 'with no'} confidence."


def procedure(sources: Sources) -> Section:
    def sentences(study: Fieldwork) -> list[str]:
        attempts = f"They had {study.check_attempts} attempts at the check, and could not go on if they failed it."
        return [
            f"Participants went through these pages in order: {'; '.join(study.pages)}.",
            attempts if study.check_attempts else "",
            f"They were assigned at random on leaving the page {in_quotes(study.assigned_after)}."
            if len(study.briefings) > 1
            else "",
        ]

    missing = to_add(
        sources.context, "The steps of a sitting, with any practice and checks, and how arms were assigned."
    )
    trial = by_arm({arm.name: course(arm) for arm in sources.arms[:MOST_ARMS_DESCRIBED]})
    return Section("Procedure", [*of_each_study(sources.context, sentences), " ".join(trial)], missing)


def instructions(sources: Sources) -> Section:
    context = sources.context

    def sentences(study: Fieldwork) -> list[str]:
        translated = "" if study.language == "English" else f", given here in English and read in {study.language}"
        first, *others = study.briefings.values()
        common = [part for part in first if all(part in parts for parts in others)]
        own = {arm: " ".join(part for part in parts if part not in common) for arm, parts in study.briefings.items()}
        return [
            f"Participants were briefed on the advice as follows{translated}.",
            *by_arm(own, QUOTED),
            ("In every arm: " if others else "") + QUOTED.format(" ".join(common)) if common else "",
        ]

    missing = to_add(context, "The instructions, and what people were told of the advice's source and quality.")
    passages = [passage for study in context.fieldwork for passage in study.passages]
    return Section("What participants were told", of_each_study(context, sentences), missing, passages=passages)


def manipulations(sources: Sources) -> Section:
    described = {
        arm.name: condition(sources, arm).removeprefix(course(arm)).strip()
        for arm in sources.arms[:MOST_ARMS_DESCRIBED]
    }
    more = len(sources.arms) - len(described)
    paragraphs = [
        sources.context.design,
        *by_arm(described),
        f"The table of conditions describes the other {more:,}." if more else "",
    ]
    missing = to_add(sources.context, "What else set the arms apart. The above is only what the trials record.")
    return Section("Conditions and manipulations", paragraphs, missing)


def deception(sources: Sources) -> Section:
    def sentences(study: Fieldwork) -> list[str]:
        if not any(study.debriefs.values()):
            return [
                "The design altered no advice, and misstated neither its source nor its quality.",
                "A debrief ended the study.",
            ]
        return [
            f"The design involved {listed(study.practices)}." if study.practices else "",
            "What people were told or shown was not all true, and the debrief said so.",
            *by_arm(study.debriefs, QUOTED),
        ]

    paragraphs = of_each_study(sources.context, sentences)
    if not sources.context.fieldwork and sources.everyone.is_altered:
        paragraphs.append("The confidence that people saw was not always the AI's own.")
    missing = to_add(
        sources.context,
        "Whether anything that people were told or shown was untrue, and how they were debriefed.",
        "Anything untrue in the lab's own texts or explanations, which HACAL cannot judge.",
    )
    return Section("Deception and debriefing", paragraphs, missing)
