"""Reads and writes files, with errors that point to the line or the cell at fault.

Begin with `documents.py`, which reads YAML and JSON, and `schema.py`, which validates the data against a pydantic
model. `sheets.py` reads tables from CSV files and, through `workbooks.py`, from Excel. `quantities.py` parses clock
times and units. For output, `claims.py` checks a path before the work starts, and `writing.py` writes it atomically.
"""
