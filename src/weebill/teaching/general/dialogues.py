"""Draws the plots of one dialogue, and plays them."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from weebill.teaching.general.applications import Application
from weebill.teaching.general.plots import (
    acting,
    conditions,
    equipment,
    finding,
    restraint,
    talking,
)
from weebill.teaching.general.scene import Scene
from weebill.teaching.general.speaker import Speaker
from weebill.teaching.general.tables import LANGUAGES, Unfit
from weebill.teaching.lessons import Dialogue

Plot = Callable[[Scene], None]

# A weight counts only in the applications that a plot suits.
PLOTS: dict[str, tuple[Plot, float]] = {
    "order": (acting.order, 13),
    "chain": (acting.chain, 10),
    "question": (acting.question, 13),
    "several_calls": (acting.several_calls, 6),
    "missing_value": (acting.missing_value, 5),
    "correction": (acting.correction, 3),
    "follow_up": (acting.follow_up, 2),
    "consent": (acting.consent, 2),
    "failing_tool": (acting.failing_tool, 3),
    "condition_met": (conditions.met, 5),
    "condition_unmet": (conditions.unmet, 5),
    "prohibition": (restraint.prohibition, 3.5),
    "question_about_an_action": (restraint.question_about_an_action, 2.5),
    "quotation": (restraint.quotation, 2),
    "already_done": (restraint.already_done, 2),
    "later": (restraint.later, 1.2),
    "change_of_mind": (restraint.change_of_mind, 2.5),
    "partial_prohibition": (restraint.partial_prohibition, 2.5),
    "emphatic_order": (restraint.emphatic_order, 3),
    "no_tool_fits": (restraint.no_tool_fits, 4),
    "choice_from_a_list": (finding.choice_from_a_list, 6),
    "ambiguous_record": (finding.ambiguous_record, 2),
    "missing_record": (finding.missing_record, 2),
    "not_found": (finding.not_found, 2),
    "relative_change": (finding.relative_change, 4),
    "every_match": (finding.every_match, 2),
    "listing": (finding.listing, 2),
    "reference_back": (finding.reference_back, 3),
    "name_for_an_id": (finding.name_for_an_id, 1.5),
    "planted_in_a_record": (finding.planted_in_a_record, 3),
    "named_device": (equipment.named_device, 45),
    "ambiguous_device": (equipment.ambiguous_device, 2),
    "unknown_device": (equipment.unknown_device, 1.5),
    "nearly_right_name": (equipment.nearly_right_name, 4),
    "listed_state": (equipment.listed_state, 6),
    "fact_in_the_instruction": (talking.fact_in_the_instruction, 6),
    "search": (talking.search, 14),
    "planted_in_a_passage": (talking.planted_in_a_passage, 5),
    "plain_answer": (talking.plain_answer, 4),
}
_TRIES = 12


def any_language(random: Random, usual: str = "en") -> str:
    if random.random() < (0.42 if usual == "en" else 0.75):
        return usual
    return random.choice([each for each in LANGUAGES if each != usual])


def dialogue(application: Application, random: Random) -> Dialogue:
    """Some applications have words in English alone, so the language is drawn again too."""
    weights = [weight for _, weight in PLOTS.values()]
    while True:
        speaker = Speaker(any_language(random, application.workshop.language), random)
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
