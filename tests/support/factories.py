from itertools import count

from django.contrib.auth.models import User

from studies.models import Arm, Item, Membership, Participant, Role, Study, Trial

serial = count(1)


def make_study(*, items=0, arms=("baseline",), **fields):
    """An open study with text items whose labels alternate. The first arm is the baseline."""
    defaults = {
        "slug": f"study-{next(serial)}",
        "title": "Odd or even",
        "question": "Is this number odd or even?",
        "contact": "lab@example.org",
        "status": "open",
        "kept_back_share": 0,
    }
    study = Study.objects.create(**defaults | fields)
    Arm.objects.bulk_create(Arm(study=study, name=name, is_baseline=name == arms[0]) for name in arms)
    Item.objects.bulk_create(
        Item(
            study=study,
            name=f"item-{n}",
            kind="text",
            text=f"The number {n}",
            option_0="Even",
            option_1="Odd",
            label=n % 2,
            advice=(1 if n % 2 else -1) * (0.83 - 0.17 * (n % 7)),
        )
        for n in range(items)
    )
    return study


def make_participant(study, *, trials=0, **fields):
    """Someone who has finished, with a Prolific id."""
    defaults = {"platform_id": f"{next(serial):024x}", "state": "completed", "arm": study.arms.first()}
    participant = Participant.objects.create(study=study, trials_done=trials, **defaults | fields)
    Trial.objects.bulk_create(
        Trial(
            participant=participant,
            position=n + 1,
            arm=participant.arm.name,
            item=f"item-{n}",
            label=n % 2,
            response_1=37 * n % 201 - 100,
            advice=0.6,
            advice_shown=60,
            response_2=53 * n % 201 - 100,
        )
        for n in range(trials)
    )
    return participant


def make_member(study, role=Role.OWNER, **fields):
    user = User.objects.create_user(f"staff-{next(serial)}", password="password", is_staff=True, **fields)
    Membership.objects.create(study=study, user=user, role=role)
    return user
