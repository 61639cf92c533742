"""The tasks kept from tuning. All model-written."""

from benchmarks.tasks.task import Task

TASKS: list[Task] = []
