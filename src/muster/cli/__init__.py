"""The command line, which parses arguments, calls the API and prints the result.

Begin with `app.py`, which lists the commands and turns errors into exit statuses. `commands.py` makes a command from a
function of the API, `flags.py` reads the flags that set config fields, and `printing.py` prints the results.
"""
