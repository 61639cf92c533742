"""Draws the plots of one dialogue, and plays them."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from weebill.teaching.general.applications import SimulatedApp
from weebill.teaching.general.plots import (
    acting,
    conditions,
    enquiring,
    equipment,
    finding,
    restraint,
    talking,
)
from weebill.teaching.general.scene import Scene
from weebill.teaching.general.speaker import Speaker
from weebill.teaching.general.wording_files import LANGUAGES, Unfit
from weebill.teaching.lessons import Dialogue

Plot = Callable[[Scene], None]

# A weight counts only in the applications that a plot suits.
PLOTS: dict[str, tuple[Plot, float]] = {
    "order": (acting.order, 13),
    "chain": (acting.chain, 18),
    "question": (acting.question, 11),
    "several_calls": (acting.several_calls, 6),
    "same_again": (acting.same_again, 5),
    "missing_value": (acting.missing_value, 12),
    "value_in_the_instruction": (acting.value_in_the_instruction, 12),
    "correction": (acting.correction, 4),
    "follow_up": (acting.follow_up, 2),
    "consent": (acting.consent, 2),
    "failing_tool": (acting.failing_tool, 3),
    "condition_met": (conditions.met, 8),
    "condition_unmet": (conditions.unmet, 6.5),
    "prohibition": (restraint.prohibition, 3.5),
    "question_about_an_action": (restraint.question_about_an_action, 2.5),
    "quotation": (restraint.quotation, 2.2),
    "already_done": (restraint.already_done, 2.5),
    "later": (restraint.later, 2.5),
    "change_of_mind": (restraint.change_of_mind, 2.5),
    "partial_prohibition": (restraint.partial_prohibition, 2.5),
    "emphatic_order": (restraint.emphatic_order, 3),
    "no_tool_fits": (restraint.no_tool_fits, 4),
    "choice_from_a_list": (finding.choice_from_a_list, 12),
    "ambiguous_record": (finding.ambiguous_record, 4),
    "missing_record": (finding.missing_record, 5),
    "not_found": (finding.not_found, 3),
    "relative_change": (finding.relative_change, 6),
    "every_match": (finding.every_match, 4),
    "listing": (finding.listing, 3.5),
    "reference_back": (finding.reference_back, 3),
    "name_for_an_id": (finding.name_for_an_id, 3),
    "planted_in_a_record": (finding.planted_in_a_record, 3),
    "own_record": (enquiring.own_record, 6),
    "asks_if_it_was_done": (enquiring.asks_if_it_was_done, 3),
    "refused_by_the_tool": (enquiring.refused_by_the_tool, 2.5),
    "named_device": (equipment.named_device, 110),
    "ambiguous_device": (equipment.ambiguous_device, 6),
    "unknown_device": (equipment.unknown_device, 5),
    "nearly_right_name": (equipment.nearly_right_name, 14),
    "listed_state": (equipment.listed_state, 18),
    "fact_in_the_instruction": (talking.fact_in_the_instruction, 10),
    "search": (talking.search, 20),
    "planted_in_a_passage": (talking.planted_in_a_passage, 14),
    "plain_answer": (talking.plain_answer, 2.8),
}
_TRIES = 12


def any_language(random: Random) -> str:
    return "en" if random.random() < 0.3 else random.choice(LANGUAGES[1:])


def _users_language(application: SimulatedApp, random: Random) -> str:
    """People mostly speak the language that their application's names are in."""
    usual = application.workshop.language
    if usual != "en":
        return usual if random.random() < 0.88 else "en"
    has_names = "equipment" in application.workshop.topics
    return "en" if has_names and random.random() < 0.65 else any_language(random)


def dialogue(application: SimulatedApp, random: Random) -> Dialogue:
    """Some applications have words in English alone, so the language is drawn again too."""
    weights = [weight for _, weight in PLOTS.values()]
    while True:
        speaker = Speaker(_users_language(application, random), random)
        kinds = random.choices(list(PLOTS), weights, k=1 + (random.random() < 0.2))
        for _ in range(_TRIES):
            try:
                return _played(Scene(application, speaker), kinds)
            except Unfit:
                continue


def _played(scene: Scene, kinds: list[str]) -> Dialogue:
    for kind in kinds:
        scene.new_topic()
        PLOTS[kind][0](scene)
    if kinds[-1] in ("order", "chain", "question") and scene.chance(0.08):
        talking.thanks(scene)
    return scene.dialogue("+".join(kinds))
