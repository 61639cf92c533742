"""Run any Runnable over every row of a table, on this machine or on a Ray cluster."""

from weebill.fleet.cluster import ClusterError
from weebill.fleet.job import run_batch, run_batch_sync
from weebill.fleet.report import BatchReport, Failure

__all__ = ["BatchReport", "ClusterError", "Failure", "run_batch", "run_batch_sync"]
