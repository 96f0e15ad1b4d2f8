"""Random instances like those of Gehring and Homberger, to tune on. Loads are left out."""

import numpy as np

import muster

SIDE, SERVICE, TOWNS, TOWN_SIZE, VANS = 500, 10, 40, 8, 120
# The horizon, the mean width of a window, the share of customers in towns, and whether they have prizes.
KINDS = {
    "short": (1925, 10, 0.0, False),
    "long": (7700, 120, 0.0, False),
    "wide": (7300, 480, 0.5, False),
    "prizes": (7700, 240, 0.0, True),
}


def lookalike(kind, seed, customers=1000):
    random = np.random.default_rng([seed, list(KINDS).index(kind)])
    horizon, width, in_towns, has_prizes = KINDS[kind]
    towns, depot = random.uniform(0, SIDE, (TOWNS, 2)), [SIDE / 2, SIDE / 2]

    def customer(number):
        is_in_town = random.random() < in_towns
        position = random.normal(random.choice(towns), TOWN_SIZE) if is_in_town else random.uniform(0, SIDE, 2)
        trip = np.hypot(*(position - depot))
        middle, half = random.uniform(trip, horizon - trip - SERVICE), width * random.uniform(0.3, 0.7)
        window = {"release": max(middle - half, 0), "latest_start": middle + half}
        prize = {"prize": round(random.uniform(1, 36) * random.uniform(0.75, 2.25))} if has_prizes else {}
        return {"name": f"c{number}", "position": position.tolist(), "duration": SERVICE} | window | prize

    vans = {"name": "van", "count": VANS, "position": depot, "speed": 1, "available_until": horizon}
    tasks = [customer(number) for number in range(customers)]
    entries = {"name": f"{kind}-{seed}", "objective": {"travel": 1}, "robots": [vans], "tasks": tasks}
    return muster.load_scenario({"world": "schedule"} | entries)
