# A maintenance day at an offshore wind farm. Degrees, metres and minutes.
world: schedule
name: wind-farm
coordinates: latlon
robots: robots.csv
tasks: tasks.csv
