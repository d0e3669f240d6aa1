"""The colours of levels, which the report and the dashboards share."""

NEUTRAL = "#b4bcc6"

# Okabe and Ito's set without its yellow, which is faint on white, then three of Paul Tol's.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#999933", "#882255")


def nth_colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]
