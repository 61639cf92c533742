"""Measure an agent on any model: write cases, `evaluate` them, and `compare` the reports."""

from weebill.evals.cases.case import Case, Turn
from weebill.evals.cases.loading import load_suites
from weebill.evals.cases.suite import Suite
from weebill.evals.checks.builtin import (
    absent,
    called_with,
    contains,
    contains_any,
    equals,
    faster_than,
    fields,
    final_state,
    matches,
    min_calls,
    named_check,
    no_tools,
    uses_tools,
    within_steps,
)
from weebill.evals.checks.model_judge import judge
from weebill.evals.checks.trial import Check, Trial, Verdict
from weebill.evals.replay.recorded_model import RecordedModel
from weebill.evals.replay.recording import RecordingMismatch
from weebill.evals.reports.comparison import Comparison, Pair, compare
from weebill.evals.reports.report import Report
from weebill.evals.results.records import Record, Setup
from weebill.evals.results.summary import Summary
from weebill.evals.running.runner import evaluate, evaluate_async

__all__ = [
    "Case",
    "Check",
    "Comparison",
    "Pair",
    "Record",
    "RecordedModel",
    "RecordingMismatch",
    "Report",
    "Setup",
    "Suite",
    "Summary",
    "Trial",
    "Turn",
    "Verdict",
    "absent",
    "called_with",
    "compare",
    "contains",
    "contains_any",
    "equals",
    "evaluate",
    "evaluate_async",
    "faster_than",
    "fields",
    "final_state",
    "judge",
    "load_suites",
    "matches",
    "min_calls",
    "named_check",
    "no_tools",
    "uses_tools",
    "within_steps",
]
