"""A draw that does not fit is made again, which would hide wording that can never be used."""

import re
from random import Random

import pytest

from weebill.teaching.general.functions import Workshop
from weebill.teaching.general.services import Services, catalogue
from weebill.teaching.general.speaker import Speaker, places
from weebill.teaching.general.values import slots
from weebill.teaching.general.wording_files import LANGUAGES, Unfit, columns, table


def expansions(template):
    if not (found := re.search(r"\[([^\[\]]*)\]", template)):
        return set(template.split("|"))
    before, after = template[: found.start()], template[found.end() :]
    return {each for option in found[1].split("|") for each in expansions(before + option + after)}


def rows_with(cell):
    files = ("actions", "controls", "services", "utilities")
    return [(name, row) for file in files for name, row in table(file).items() if cell in row]


def test_the_languages_have_the_same_frames():
    assert {frozenset(table(each)["frames"]) for each in LANGUAGES} == {
        frozenset(table("en")["frames"])
    }


@pytest.mark.parametrize(
    "file",
    [
        "actions",
        "attributes",
        "categories",
        "controls",
        "devices",
        "facts",
        "faults",
        "services",
        "states",
        "talk",
        "texts",
        "things",
        "utilities",
        "values",
    ],
)
def test_a_cell_has_one_column_or_one_for_each_language(file):
    cells = [cell for row in table(file).values() for key, cell in row.items() if key != "takes"]
    assert all(columns(cell) for cell in cells)


def test_every_verb_can_be_conjugated():
    unknown = set()
    for _, row in rows_with("say"):
        for language, template in columns(row["say"]).items():
            speaker = Speaker(language, Random(0))
            for wording in expansions(template):
                try:
                    speaker.conjugated(wording, dict.fromkeys(places(wording), "it"))
                except ValueError as error:
                    unknown.add(str(error))
    assert unknown == set()


@pytest.mark.parametrize("cell", ["say", "also", "ask"])
def test_wording_names_the_slots_of_its_tool(cell):
    wrong = []
    for name, row in rows_with(cell):
        if "takes" in row:
            keys = {slot.key for slot in slots(row["takes"])}
            for language, template in columns(row[cell]).items():
                named = places(template) - {"x"}
                if not (named <= keys if cell == "also" else named == keys):
                    wrong.append((name, language))
    assert wrong == []


def test_every_service_can_be_asked_for_and_told_in_its_languages():
    unusable = []
    for name, row in catalogue().items():
        services = Services(Workshop(Random(0), "test", "en"))
        services.add(name)
        for language in columns(row.get("ask") or row["say"]):
            services.reset(Speaker(language, Random(0)))
            if not any(_is_worded(services, name) for _ in range(6)):
                unusable.append((name, language))
    assert unusable == []


def _is_worded(services, name):
    try:
        request = services.request(name)
        return request.sentence() and (
            request.answer(request) if request.answer else request.echo()
        )
    except Unfit:
        return False


def test_records_have_only_states_and_actions_that_exist():
    for name, row in table("things").items():
        assert set(row["states"].split()) <= set(table("states")["states"]), name
        for action in row["does"].split():
            needed = table("actions")[action].get("needs")
            assert needed in (None, *row["states"].split()), (name, action)


@pytest.mark.parametrize(
    ("language", "written", "finished"),
    [
        ("en", "a order on the 22§ of May", "An order on the 22nd of May"),
        (
            "de",
            "bitte nicht ein Taxi zu dem Preis des§ Kurs",
            "Bitte kein Taxi zum Preis des Kurses",
        ),
        ("es", "¿cuál es el precio de el pedido?", "¿Cuál es el precio del pedido?"),
        (
            "fr",
            "ne envoie pas un rappel de le abonnement!",
            "N'envoie pas de rappel de l'abonnement !",
        ),
        ("it", "il prezzo di lo ordine in la sala", "Il prezzo dell'ordine nella sala"),
        ("pt", "o valor de a fatura em o pedido", "O valor da fatura no pedido"),
    ],
)
def test_words_are_joined_as_the_language_joins_them(language, written, finished):
    assert Speaker(language, Random(0)).finish(written) == finished
