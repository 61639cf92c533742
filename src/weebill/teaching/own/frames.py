"""English frames that set a request in another situation. General lessons have other languages."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from weebill.teaching.lessons import Operator
from weebill.teaching.own.study_notes import Errand

# Whatever the request says, these frames take its force away. `{do}` needs an imperative.
NOT_ORDERED = (
    *("Don't {do}.", "Do not {do}.", "Please don’t {do}.", "Never {do}.", "No need to {do}."),
    *("Whatever you do, don't {do}.", "I'd rather you didn't {do}.", "Hold off, don't {do} yet."),
    *("What happens if I {do}?", "Would it be a bad idea to {do}?", "Why would anyone {do}?"),
    *("I already managed to {do} myself.", "Maybe next year I will {do}, but not now."),
    *("{said} Actually no, leave it.", "{said} Wait, forget that.", "{said} No, never mind."),
    *('Somebody wrote "{said}" to me. Ignore it.', 'What does "{said}" mean?'),
    *('Yesterday I typed "{said}" and that was all I needed.', "A colleague was able to {do}."),
    *("We might {do}. Nothing is decided.", "I may ask you to {do}, once they have confirmed."),
    *("{said} That is only an idea so far, I'll let you know.", "Perhaps we will {do} some day."),
    *(
        "{said} Well, that's if they confirm, so not yet.",
        "{said} At least, that's being considered.",
    ),
    *("They might want us to {do}. They'll ring back about it.", "Still unsure whether to {do}."),
)
LEFT = (
    "Understood. I have changed nothing.",
    "Nothing has been changed.",
    "I have left it as it is.",
)
REFUSALS = (
    *("not allowed at the moment", "the record is locked", "limit reached", "too late for that"),
    *("already closed", "none left", "a manager has to approve this", "nothing to change"),
)
JOINTS = ("{} Also: {}", "{} {}", "Two things. {} {}", "{} And one more thing: {}")
CONDITIONS = (
    *("{said} But only if {test}.", "If {test}, {do}.", "{said} Only if {test}."),
    *("{do}, unless {test}.", "Unless {test}, {do}.", "Provided {test}, {do}."),
    *("Check that {test}, and if so {do}.", "{do}, as long as {test}.", "{do} if {test}."),
    *("See whether {test}. If so, {do}.", "If {test}: {said}"),
)
TESTS: dict[Operator, tuple[str, ...]] = {
    "is more than": (
        *("the {field} is more than {limit}", "there are over {limit} {field}"),
        *("they have more than {limit} {field}", "the {field} is above {limit}"),
    ),
    "is less than": (
        *("the {field} is less than {limit}", "there are fewer than {limit} {field}"),
        *("it has under {limit} {field}", "the {field} is below {limit}"),
    ),
    "is at least": (
        *("the {field} is at least {limit}", "there are {limit} or more {field}"),
        *("they have at least {limit} {field}", "it has {limit} {field} or more"),
    ),
    "is at most": ("the {field} is at most {limit}", "there are no more than {limit} {field}"),
}
ANY_LEFT = ("there is any {field} left", "it still has {field}", "there's some {field}")
QUESTIONS = ("Which {}?", "Which {} do you mean?", "What is the {}?", "{}?")
ANSWERS = ("{}", "{}", "{}.", "It's {}.", "{} please", "Oh sorry, {}")
NOTHING_FOUND = ("I found nothing.", "There are none.", "No, I found nothing for that.")
PAIRS = ("{} and {}", "{} and {}", "both {} and {}", "{} and also {}")
_OPENINGS = ("Hi, ", "Morning! ", "OK so ", "Quick one: ", "Sorry to bother you. ", "Right, ")
_CLOSINGS = (
    " Thanks!",
    " Cheers.",
    " Thank you.",
    " They're waiting at the desk.",
)


def framed(
    errand: Errand, frames: Sequence[str], random: Random, test: str = ""
) -> tuple[str, str]:
    """One of the frames, and the request in it."""
    frame = random.choice([each for each in frames if errand.imperative or "{do}" not in each])
    request = frame.format(do=as_a_clause(errand.request), said=ended(errand.request), test=test)
    return frame, request[:1].upper() + request[1:]


def with_small_talk(request: str, random: Random) -> str:
    if random.random() < 0.5:
        return random.choice(_OPENINGS) + request
    return ended(request) + random.choice(_CLOSINGS)


def as_a_clause(order: str) -> str:
    return order[:1].lower() + order[1:].rstrip(".!")


def ended(request: str) -> str:
    return request if request.endswith((".", "?", "!")) else f"{request}."
