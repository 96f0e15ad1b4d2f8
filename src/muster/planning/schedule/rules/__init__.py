"""Each rule as the search sees it, under the name that it has in `problems`. `hooks` and `costs` call them."""
