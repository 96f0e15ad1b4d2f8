"""From a file or a sheet to a scenario or a plan: columns, short forms, units and clocks."""
