"""Everything that Muster writes for people: itineraries, workbooks, pictures, replays and reports.

For a plan, begin with `outputs.py`, which picks a writer by the file's suffix. Each writer starts from the `Briefing`
of `summary.py`: `workbook.py`, `geojson.py`, `pictures.py` and `replay.py`. For an evaluation or a study, begin with
`comparison.py`. `closing.py` writes the workbook at the end of a day. The pages and their scripts are in `templates`.
"""
