"""Reads CSV, JSON Lines and xlsx files as people really save them, a row at a time."""

from weebill.tables.rows import Row, TableError
from weebill.tables.rows import as_written as as_written
from weebill.tables.rows import column_key as column_key
from weebill.tables.rows import inert as inert
from weebill.tables.table import Table

__all__ = ["Row", "Table", "TableError"]
