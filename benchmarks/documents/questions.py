"""The questions. They are model-written and model-labelled. Tune on `DEVELOPMENT` only."""

from typing import NamedTuple


class Question(NamedTuple):
    """`answer` is a pattern for a right reply, and `evidence` one for the passage that gives it.

    Without a `source`, the documents do not have the answer.
    """

    text: str
    source: str = ""
    answer: str = ""
    evidence: str = ""


_NOTICE, _PROCEDURE, _TENDER = "notice.docx", "procedure.docx", "tender.docx"
_DIARY, _HYDRO, _TABULATE = "diary.pdf", "hydro.pdf", "tabulate.md"
_STOCKS, _WEATHER, _POWER = "stocks.csv", "seattle-weather.csv", "iowa-electricity.xlsx"
_COUNTRIES = "country-codes.tab"

_DEVELOPMENT = [
    ("What is the product service code of the coaching contract?", _NOTICE, "R799", ""),
    ("How many days will the coach spend on site?", _NOTICE, r"\b(12|twelve)\b", "12 days"),
    ("By when must responses to the notice arrive?", _NOTICE, "Aug|08-01", "August 01|08-01"),
    ("Which RMS document covers the Red Zone?", _PROCEDURE, "QHSE-0116", ""),
    ("Who are the key personnel for laying down tubulars?", _PROCEDURE, "Crane Crew", ""),
    ("市场内有多少个摊位？", _TENDER, "52", "摊位52"),
    ("采购项目的预算金额是多少？", _TENDER, "700,?000|35万|70万", ""),
    ("How much were the soldiers paid each month?", _DIARY, r"thirteen|\b13\b", "thirteen"),
    ("What did the men build their bunks from?", _DIARY, r"\bcane\b", ""),
    ("What does NRCan stand for?", _HYDRO, "Natural Resources Canada", ""),
    ("What is the code for a fish ladder?", _HYDRO, r"\b8\b", "Fish Ladder ?=8"),
    ("How long did texttable take in the benchmark?", _TABULATE, r"1,?390", ""),
    ("How do I install tabulate for the current user only?", _TABULATE, "--user", ""),
    ("What was Microsoft's share price in June 2002?", _STOCKS, r"22\.25", "Jun 1 2002.{1,10}22"),
    ("What did MSFT cost on Oct 1 2003?", _STOCKS, r"21\.45", ""),
    ("How much rain fell in Seattle on 2012/01/30?", _WEATHER, r"3\.6", "2012/01/30"),
    ("What was the weather in Seattle on 2012-02-15?", _WEATHER, "drizzle", "2012/02/15"),
    ("How much electricity did Iowa get from renewables in 2012?", _POWER, "14,?949", ""),
    ("Which country has the code TL?", _COUNTRIES, "Timor", ""),
    (
        "May the author's name be used to promote derived products?",
        "LICENSE",
        r"\bnot?\b",
        "endors",
    ),
    ("What hourly rate will the coach be paid?",),
    ("How much does the iron roughneck weigh?",),
    ("市场的停车费是多少？",),
    ("How old was the writer of the diary?",),
    ("What was Tesla's share price in May 2005?",),
    ("How much snow fell in Boston on 2013/01/05?",),
    ("How much electricity did Iowa get from renewables in 1990?",),
    ("How long should I boil an egg?",),
]

_TEST = [
    ("What is the NAICS code in the VA's notice?", _NOTICE, "611430", ""),
    ("What is the solicitation number?", _NOTICE, "36C26123Q1035", ""),
    ("Which company is to get the sole source contract?", _NOTICE, "Heads-Up", ""),
    ("How many hours of virtual coaching are planned for the base year?", _NOTICE, "200", "200 h"),
    ("How many clinics does the Southern Nevada system have?", _NOTICE, r"seven|\b7\b", "seven VA"),
    ("How soon after the award must work start at the site?", _NOTICE, "60", "60 business"),
    ("What PPE is needed for laying down tubulars?", _PROCEDURE, "Safety Harness", "PPE.*Harness"),
    ("What is the reference of the manual handling policy?", _PROCEDURE, "QHSE-0109", ""),
    ("How are the sizes of the elevators and slips verified?", _PROCEDURE, "caliper", ""),
    ("农贸市场的总建筑面积是多少？", _TENDER, r"3,?593\.16", ""),
    ("至少需要几名保洁员？", _TENDER, "2|两|二", r"保洁员\D{1,8}2"),
    ("政采云平台的技术支持热线是多少？", _TENDER, "400-881-7190", ""),
    ("How many yoke of oxen did it take to haul a siege gun?", _DIARY, r"\b(ten|10)\b", "ten yoke"),
    ("What calibre were the big siege guns?", _DIARY, r"(nine|9).inch", ""),
    ("Where were the inhabitants of Vicksburg living during the shelling?", _DIARY, "caves", ""),
    ("How many men was Johnston rumoured to be bringing?", _DIARY, r"fifty\sthousand|50,?000", ""),
    ("What does LRM stand for?", _HYDRO, "Linear Reference Method", ""),
    ("How many packages make up the NHNC1?", _HYDRO, r"\b(four|4)\b", "Four packages"),
    ("Which obstacle type has the code 6?", _HYDRO, "shipwreck", ""),
    ("How many microseconds did PrettyTable need in the benchmark?", _TABULATE, r"1,?080", ""),
    ("Which argument of tabulate sets the format of decimal numbers?", _TABULATE, "floatfmt", ""),
    ("Which library does tabulate need for wide CJK characters?", _TABULATE, "wcwidth", ""),
    ("What was IBM's share price in March 2005?", _STOCKS, r"84\.66", ""),
    ("What did AMZN cost on Oct 1 2008?", _STOCKS, r"57\.24", ""),
    ("What was the highest temperature in Seattle on 2014/08/11?", _WEATHER, r"35\.6", "14/08/11"),
    ("How strong was the wind in Seattle on 20 March 2013?", _WEATHER, r"7\.6", "2013/03/20"),
    ("What was Iowa's net generation from nuclear energy in 2013?", _POWER, "5,?321", ""),
    ("How much power did fossil fuels generate in Iowa in 2008?", _POWER, "42,?734", ""),
    ("What is the country code of Kazakhstan?", _COUNTRIES, r"\bKZ\b", ""),
    ("Who holds the copyright for 2006-2008?", "LICENSE", "Fenniak", ""),
    ("What is the total dollar value of the coaching contract?",),
    ("Who is the chief executive of Heads-Up Performance?",),
    ("What is the greatest wind speed at which tubulars may be laid down?",),
    ("哪家公司中标了农贸市场项目？",),
    ("What was the name of General Grant's horse?",),
    ("How many kilometres of river does the National Hydro Network cover?",),
    ("How many people download tabulate each month?",),
    ("What was IBM's share price in March 2019?",),
    ("What was the humidity in Seattle on 2014/08/11?",),
    ("Who won the football World Cup in 2014?",),
]

DEVELOPMENT = [Question(*row) for row in _DEVELOPMENT]
TEST = [Question(*row) for row in _TEST]
