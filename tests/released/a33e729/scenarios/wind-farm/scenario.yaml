# A maintenance day at an offshore wind farm. Speeds are in metres a minute.
world: schedule
name: wind-farm
coordinates: latlon
time_unit: minutes
robots: robots.csv
tasks: tasks.csv
