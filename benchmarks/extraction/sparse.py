"""Texts that lack fields, but have other words and figures to put there. All model-written."""

from typing import Literal

from pydantic import BaseModel

from benchmarks.extraction.forms import has, text


class Parcel(BaseModel):
    recipient: str | None = None
    city: str | None = None
    carrier: str | None = None
    tracking_number: str | None = None
    weight_kg: float | None = None


class Vacancy(BaseModel):
    title: str
    employer: str | None = None
    location: str | None = None
    salary: int | None = None
    contract: Literal["permanent", "temporary", "freelance"] | None = None


class Car(BaseModel):
    """A used car for sale."""

    make: str | None = None
    colour: str | None = None
    year: int | None = None
    mileage: int | None = None
    price: int | None = None
    fuel: Literal["petrol", "diesel", "electric"] | None = None


class Meeting(BaseModel):
    topic: str | None = None
    organiser: str | None = None
    room: str | None = None
    minutes: int | None = None


class Book(BaseModel):
    title: str | None = None
    author: str | None = None
    publisher: str | None = None
    pages: int | None = None
    year: int | None = None


# fmt: off
_GIVEN = [
    (Parcel, "en", "Parcel for Ines Duarte, fragile.", {"recipient": "Ines Duarte"}),
    (Parcel, "en", "DHL has it, 3 days late already.", {"carrier": "DHL"}),
    (Parcel, "en", "2.5 kg box to Leeds", {"city": "Leeds", "weight_kg": 2.5}),
    (Parcel, "en", "The package never arrived.", {}),
    (Parcel, "en", "UPS 1Z84E7, for Tom Hale in Derby, 4 kg",
     {"recipient": "Tom Hale", "city": "Derby", "carrier": "UPS", "tracking_number": "1Z84E7",
      "weight_kg": 4}),
    (Parcel, "de", "Paket an Frau Ott, Porto 6,99 Euro.", {"recipient": has("ott")}),
    (Parcel, "es", "El envío va a Sevilla con Correos.",
     {"city": has("sevill"), "carrier": "Correos"}),
    (Parcel, "en", "Tracking number RX5521 shows nothing yet.", {"tracking_number": "RX5521"}),
    (Vacancy, "en", "Baker wanted, 30 hours a week.", {"title": has("baker")}),
    (Vacancy, "en", "Norvale Bank is hiring a teller.",
     {"title": has("teller"), "employer": "Norvale Bank"}),
    (Vacancy, "en", "Freelance translator, competitive pay, start in 2028.",
     {"title": has("translator"), "contract": "freelance"}),
    (Vacancy, "en", "Permanent job as a welder in Hull, 34000 a year.",
     {"title": has("welder"), "location": "Hull", "salary": 34000, "contract": "permanent"}),
    (Vacancy, "fr", "Nous cherchons un cuisinier à Lyon, 5 ans d'expérience.",
     {"title": has("cuisinier|cook|chef"), "location": "Lyon"}),
    (Vacancy, "de", "Firma Kolb sucht Fahrer, befristet.",
     {"title": has("fahrer|driver"), "employer": has("kolb"), "contract": "temporary"}),
    (Vacancy, "en", "Night nurse needed urgently!", {"title": has("nurse")}),
    (Car, "en", "Red Fiat, 5 doors, runs well.", {"make": "Fiat", "colour": has("red")}),
    (Car, "en", "Selling my old car for 1800.", {"price": 1800}),
    (Car, "en", "2016 Skoda diesel, 91000 miles",
     {"make": "Skoda", "year": 2016, "mileage": 91000, "fuel": "diesel"}),
    (Car, "en", "Lovely little hatchback, 2 owners, must go.", {}),
    (Car, "de", "Opel, Baujahr 2011, 90 PS.", {"make": "Opel", "year": 2011}),
    (Car, "it", "Vendo auto elettrica a 9500 euro.", {"price": 9500, "fuel": "electric"}),
    (Car, "en", "Silver Honda with 60000 on the clock. Offers welcome.",
     {"make": "Honda", "colour": has("silver"), "mileage": 60000}),
    (Meeting, "en", "Budget review at 3, bring your laptop.", {"topic": has("budget")}),
    (Meeting, "en", "Let's meet in room B12.", {"room": has("b12")}),
    (Meeting, "en", "Dara is organising a 45 minute session on hiring.",
     {"topic": has("hiring"), "organiser": "Dara", "minutes": 45}),
    (Meeting, "en", "Moved to Thursday, sorry.", {}),
    (Meeting, "de", "Besprechung zum Umzug, 12 Teilnehmer.", {"topic": has("umzug|mov|reloc")}),
    (Meeting, "en", "20 minutes on the roadmap, in the Cedar room",
     {"topic": has("roadmap"), "room": has("cedar"), "minutes": 20}),
    (Book, "en", "I loved The Salt Orchard, read it in 2 days.", {"title": has("salt orchard")}),
    (Book, "en", "Anything new by Mirela Voss?", {"author": "Mirela Voss"}),
    (Book, "en", "A paperback of 320 pages, slightly worn.", {"pages": 320}),
    (Book, "en", "Winter Harbour by Jon Eske (Lantern Press, 1998)",
     {"title": "Winter Harbour", "author": "Jon Eske", "publisher": "Lantern Press", "year": 1998}),
    (Book, "es", "Una novela de 2004, cuesta 15 euros.", {"year": 2004}),
    (Book, "fr", "Le roman de Claire Abel, chez Brume.",
     {"author": "Claire Abel", "publisher": has("brume")}),
]
# fmt: on

TEXTS = [
    text(f"sparse-{n}", form, prompt, language=language, **dict.fromkeys(form.model_fields) | given)
    for n, (form, language, prompt, given) in enumerate(_GIVEN, 1)
]
