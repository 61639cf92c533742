"""What a case is known by, so that a change to it can be noticed."""

from weebill.core.digests import digest
from weebill.evals.cases.case import Case
from weebill.fleet.identity import describe


def case_digest(case: Case) -> str:
    return digest(describe(case, closures=True))
