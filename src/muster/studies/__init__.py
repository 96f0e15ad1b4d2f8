"""Studies, which train many runs, locally or on Ray, and compare them.

A cell is one combination of settings, and it is trained once for each seed. Begin with `design.py`, which reads a
study's file, and `study.py`, which runs it. Each run is a job (`jobs.py`) that `worker.py` trains and evaluates, on
this computer or through `cluster.py`. `gathering.py` collects the results, and `results.py` reports them.
"""
