"""The trials alone, in the fastest form that oTree offers: one page, with each answer sent over its websocket."""

from typing import Any

from otree import api
from otree.api import models


class C(api.BaseConstants):
    NAME_IN_URL = "advice"
    NUM_ROUNDS = 1
    PLAYERS_PER_GROUP = None
    ANSWERS = 64


class Subsession(api.BaseSubsession):
    pass


class Group(api.BaseGroup):
    pass


class Player(api.BasePlayer):
    # The first answer waits here, so that a trial costs oTree one insert and no look-up.
    held = models.IntegerField(initial=0)
    answered = models.IntegerField(initial=0)


class Trial(api.ExtraModel):
    player = models.Link(Player)
    number = models.IntegerField()
    first = models.IntegerField()
    second = models.IntegerField()


def creating_session(subsession: Subsession) -> None:
    # oTree loads a player's whole group for every live message, so groups of one are much faster.
    subsession.set_group_matrix([[player] for player in subsession.get_players()])


def screen(player: Player) -> dict[str, Any]:
    number = player.answered // 2
    return {"answered": player.answered, "text": f"The number {number}", "advice": player.answered % 2 * number}


class Trials(api.Page):
    js_vars = staticmethod(screen)

    @staticmethod
    def live_method(player: Player, message: dict[str, int]) -> dict[int, Any]:
        if message["answered"] == player.answered < C.ANSWERS and abs(message["response"]) <= 100:
            if player.answered % 2 == 0:
                player.held = message["response"]
            else:
                Trial.create(player=player, number=player.answered // 2, first=player.held, second=message["response"])
            player.answered += 1
        return {player.id_in_group: screen(player)}


page_sequence = [Trials]
