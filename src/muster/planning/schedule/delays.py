"""What it costs along one route if a robot gets to a stop later."""

from muster.kernels.compiled import inner
from muster.planning.schedule import pricing
from muster.planning.schedule.instance import is_end
from muster.planning.schedule.routes import Routes, following, start_time


@inner
def cost_of_arriving(prices: pricing.Prices, routes: Routes, visit: int, time: float, enough: float) -> float:
    """Returns the extra cost of reaching a visit at `time`.

    The delay is followed along the route until waiting has absorbed it, or until the cost reaches `enough`.
    """
    cost = 0.0
    while cost < enough:
        stop = routes.visits[visit].stop
        if time <= start_time(routes, stop):
            break
        cost += pricing.cost_of_starting(prices, stop, time)
        cost -= pricing.cost_of_starting(prices, stop, start_time(routes, stop))
        if is_end(routes.instance, stop):
            break
        time += routes.stops[stop].duration + routes.visits[visit].travel
        visit = following(routes, visit)
    return cost
