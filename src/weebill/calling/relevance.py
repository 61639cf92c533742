"""The weights of the signs, in log-odds. `python -m benchmarks.relevance` fits them."""

CHOICE = {
    "meaning": 11.0,
    "shared": 5.0,
    "shared_without_embedder": 3.1,
    "choice_said": 1.8,
    "id_taken": -0.3,
    "id_left": -2.4,
    "figures_taken": 1.2,
    "figures_left": -1.4,
    "figures_lacking": -0.7,
    "acts": 0.5,
    "makes_new": -0.9,
    "makes_new_as_asked": 1.9,
    "makes_what_exists": -1.7,
    "acts_on_a_question": -4.1,
    "own_verb": 2.8,
    "kin_verb": 1.4,
    "verb_mentioned": 0.5,
    "foreign_verb": -0.3,
    "reads_for_an_order": -1.6,
    "reads_my_own": 0.1,
    "reads_for_a_name": -0.4,
    "searches_anything": 0.4,
    "role": 4.7,
    "menu_named": 0.6,
    "menu_step": 2.1,
}
"""Which of the tools is meant."""

FIT = {
    "meaning": 2.5,
    "shared": 3.3,
    "shared_without_embedder": 0.1,
    "choice_said": 1.7,
    "id_taken": 0.4,
    "id_left": 0.4,
    "figures_taken": 0.9,
    "figures_left": -0.3,
    "figures_lacking": -1.1,
    "acts": 1.0,
    "makes_new": -0.5,
    "makes_new_as_asked": 0.8,
    "makes_what_exists": -2.9,
    "own_verb": 1.0,
    "kin_verb": -1.6,
    "verb_mentioned": -0.1,
    "foreign_verb": -2.5,
    "reads_for_an_order": -1.5,
    "reads_my_own": 0.1,
    "reads_for_a_name": 0.4,
    "searches_anything": -0.3,
    "bias": -0.2,
    "doubtful_action": -3.0,
    "menu": -1.3,
    "menu_named": 0.6,
    "menu_step": 0.4,
    "menu_none": -0.5,
    "judged": -0.3,
    "opinion": 0.8,
    "general": -0.2,
}
"""Whether the best tool does what is asked at all."""

FIT_BY_DESIGN = {
    # The development cases seldom show these two.
    "in_instruction": 3.0,
    "searches_anything": 1.5,
    # An application gets fewer requests that it cannot meet than they hold.
    "bias": 0.7,
    "general": -0.3,
    # A wrong action costs more than a wrong look-up.
    "acts": -0.7,
    "foreign_verb": -0.8,
}
"""Set by eye, and added to `FIT`."""

LONE_FIT = {
    "bias": 0.9,
    "meaning": 0.7,
    "description_said": 1.2,
    "its_id_named": 1.0,
    "takes_free_text": 0.6,
    "numbers_lacking": -1.9,
    "seeks_something_else": -1.4,
    "phrases_to_spare": -0.6,
    "question_for_many_values": -1.6,
    "general_question": -1.6,
    "orders_something_else": -1.1,
    "opinion": 0.8,
}
"""The same, for a look-up that is the only tool of an agent without an instruction."""

INVENTED_ARGUMENT = -2.0
"""What each required argument without a source takes away from the fit."""
OTHER_OBJECT = -2.5
"""What an action loses when neither its tool nor its arguments have the order's object."""
OVERREACH = -4.0
"""The fit of a tool that would destroy something, when something else was ordered."""
SOURCED_ARGUMENTS = 0.8
"""What it adds when the request holds every required argument of a look-up."""
