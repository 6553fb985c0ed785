"""A study's data as tables, a few people at a time, so that memory stays flat and no transaction stays open."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby

import polars as pl
from django.db.models import Exists, OuterRef, QuerySet

from studies.models import Participant, Study, Trial
from studies.services.data import codebook
from studies.services.data.codebook import DEMOGRAPHICS, PARTICIPANT, Column, allowed
from studies.services.data.design_tables import design_columns, design_tables
from studies.services.data.shared_traits import SharedTraits
from studies.services.data.trial_frames import TrialFrames, read_frame
from studies.services.screening.exclusions import excluded_by_rule

TRIALS_AT_A_TIME = 10_000
PEOPLE_AT_A_TIME = 500
# The column has another name, so that the table of excluded trials cannot be analysed by mistake.
EXCLUDED = PARTICIPANT._replace(name="excluded_participant", meaning="An excluded person's pseudonym.")
WITH_TRAITS = ("trials", "participants", "excluded_trials")

Part = tuple[str, pl.DataFrame]


def exported_trials(study: Study) -> QuerySet[Trial]:
    """A norming study's trials end at the first answer."""
    return Trial.objects.finished() if study.gives_advice else Trial.objects.scored()


def exported_people(study: Study, restricted: bool) -> QuerySet[Participant]:
    if restricted:
        return study.participants.counted().filter(consent_revoked=False)
    return study.participants.analysed().filter(Exists(exported_trials(study).filter(participant=OuterRef("pk"))))


@dataclass(frozen=True)
class Export:
    study: Study
    trials: QuerySet[Trial]
    restricted: bool = False
    fresh_ids: bool = False
    # The restricted export always has them.
    exact_demographics: bool = False

    @cached_property
    def frames(self) -> TrialFrames:
        return TrialFrames(self.study)

    @cached_property
    def traits(self) -> SharedTraits:
        return SharedTraits(self.frames, exported_people(self.study, restricted=False).exclude(pk__in=self.excluded))

    @property
    def coarsens(self) -> bool:
        return not (self.restricted or self.exact_demographics)

    @cached_property
    def tables(self) -> dict[str, list[Column]]:
        """The columns of each table. Nothing else can reach an export, and the codebook is written from this."""
        tables = self._exact_tables()
        if self.coarsens:
            tables |= {name: list(map(self.traits.described, tables[name])) for name in WITH_TRAITS if name in tables}
        return tables

    def _exact_tables(self) -> dict[str, list[Column]]:
        frames, restricted = self.frames, self.restricted
        trials = frames.table_columns(restricted)
        tables = {
            "trials": [PARTICIPANT, *trials],
            "participants": allowed([PARTICIPANT, *codebook.PARTICIPANT_COLUMNS], restricted),
            **design_columns(frames),
        }
        if frames.questionnaires.pages:
            tables["answers"] = [PARTICIPANT, *codebook.ANSWER_COLUMNS]
        if any(question.scale for page in frames.questionnaires.pages.values() for question in page.values()):
            tables["scores"] = [PARTICIPANT, *codebook.SCORE_COLUMNS]
        if any(block.is_training for block in frames.protocol.blocks):
            tables["training_trials"] = [
                PARTICIPANT,
                *frames.stored_columns(restricted),
                *frames.added_columns(restricted),
            ]
        return tables | {"excluded_trials": [EXCLUDED, *trials]} if restricted or self.excluded else tables

    @cached_property
    def excluded(self) -> list[int]:
        """Those whom a rule of the plan excludes. Their trials are shared, so that readers can put them back."""
        return list(excluded_by_rule(self.study))

    def parts(self) -> Iterator[Part]:
        """Named pieces of each table. Every table starts with an empty piece, so that it has a header."""
        for name in self.tables:
            yield name, self._empty(name)
        yield from design_tables(self.frames).items()
        for keys in self._batches():
            yield from self._parts_for(keys)
        yield "codebook", codebook.codebook(self.tables)

    def trial_parts(self) -> Iterator[pl.DataFrame]:
        yield self._empty("trials")
        for keys in self._batches():
            yield next(self._parts_for(keys))[1]

    def _empty(self, name: str) -> pl.DataFrame:
        return pl.DataFrame(schema={column.name: column.dtype for column in self.tables[name]})

    def _batches(self) -> Iterator[list[int]]:
        people = list(exported_people(self.study, self.restricted).order_by("pk").values_list("pk", "trials_done"))
        if self.fresh_ids:
            # Shuffle, since the order of arrival could be matched against Prolific's records.
            secrets.SystemRandom().shuffle(people)
        load = accumulate(max(trials, TRIALS_AT_A_TIME // PEOPLE_AT_A_TIME) for _, trials in people)
        for _, batch in groupby(zip(people, load, strict=True), key=lambda pair: pair[1] // TRIALS_AT_A_TIME):
            yield [key for (key, _), _ in batch]

    def _parts_for(self, keys: list[int]) -> Iterator[Part]:
        rows = self._rows_of(keys)
        # Read the people after their data, so that someone who withdraws during a long export is left out.
        people = self._people(keys)
        known = people.select("key", "participant", *(column.name for column in DEMOGRAPHICS))
        rows = {name: known.join(frame, on="key", maintain_order="left_right") for name, frame in rows.items()}
        if "excluded_trials" in self.tables:
            by_staff = people.filter(pl.col("exclusion_reason") != "")["key"].to_list() if self.restricted else []
            excluded = pl.col("key").is_in([*by_staff, *self.excluded])
            rows["excluded_trials"] = rows["trials"].filter(excluded).rename({"participant": EXCLUDED.name})
            rows["trials"] = rows["trials"].filter(~excluded)
            if not self.restricted:
                # The other tables hold the analysed people only, like the table of trials.
                rows = {
                    name: rows[name] if name == "excluded_trials" else rows[name].filter(~excluded) for name in rows
                }
                people = people.filter(~excluded)
        for name, frame in (rows | {"participants": people}).items():
            frame = self.traits.applied_to(frame) if self.coarsens and name in WITH_TRAITS else frame
            frame = frame.select(column.name for column in self.tables[name])
            yield name, frame.with_columns(pl.col(codebook.TIME).dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"))

    def _rows_of(self, keys: list[int]) -> dict[str, pl.DataFrame]:
        frames, people = self.frames, Participant.objects.filter(pk__in=keys)

        def read(trials: QuerySet[Trial]) -> pl.DataFrame:
            stored = frames.stored_columns(self.restricted)
            # In the order that the analysis reads them, which tells it the order of a person's tasks.
            return frames.read(trials.filter(participant__in=keys).order_by("pk"), stored, people)

        rows = {"trials": frames.with_ratings(read(self.trials), people)}
        if "answers" in self.tables:
            rows["answers"] = frames.questionnaires.answers(people, self.restricted)
        if "scores" in self.tables:
            rows["scores"] = frames.questionnaires.scores(people)
        if "training_trials" in self.tables:
            rows["training_trials"] = read(Trial.objects.filter(is_training=True))
        return rows

    def _people(self, keys: list[int]) -> pl.DataFrame:
        present = exported_people(self.study, self.restricted).filter(pk__in=keys).order_by("pk")
        people = read_frame(present, "pk", self.tables["participants"])
        if not self.fresh_ids:
            return people
        fresh = pl.Series([f"s-{secrets.token_hex(8)}" for _ in range(people.height)], dtype=pl.String)
        return people.with_columns(participant=fresh).sort("participant")
