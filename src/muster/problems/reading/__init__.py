"""Reads scenarios, plans and event logs from files and sheets, and turns clock times and units into numbers.

Begin with `read_scenario` in `loading.py`, which calls the steps in order. `scenario_sheets.py` replaces each sheet by
its entries, with the help of `sheet_columns.py` and `sheet_entries.py`. `conversion.py` then turns the values that
`written_values.py` finds into numbers, and reads every time through `times.py`. Plans are read in `plan_files.py`, logs
in `logs.py`, and layouts in `layouts.py`.
"""
