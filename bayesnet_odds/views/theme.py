"""The one palette. Tables, drawings, charts, and the report's style and script all read it."""

# By the sign of a weight: for H1, for H2, or neither.
SIDES = {1: "for", -1: "against", 0: "neutral"}
COLOURS = {1: "#0072B2", -1: "#C85200", 0: "#6B7280"}  # after Okabe and Ito's blue and vermilion
TINTS = {1: "#EAF4FB", -1: "#FDF0E7", 0: "#FFFFFF"}
TERMINAL_COLOURS = {1: 32, -1: 166}  # the nearest of a terminal's 256

INK, MUTED, FAINT, PALE, WHITE = "#1F2933", "#5B6673", "#C3C9D1", "#D5DCE4", "#FFFFFF"
TRACK, GAUGE, GRID, WASH = "#DFE3E8", "#8793A1", "#EDF0F3", "#F5F6F8"  # bars and backgrounds
NAVY, STONE, ARROW, PLUM = "#22303F", "#E2E5E9", "#37424E", "#8B3A8F"  # the marks of a network
FONT = "Helvetica,Arial,sans-serif"

# The report's CSS variables. Text is darker there, to keep its contrast on a tinted row.
PAGE = {"ink": INK, "muted": "#55606D", "paper": WHITE, "wash": WASH, "rule": TRACK}
PAGE |= {"for": COLOURS[1], "against": "#B54A00", "neutral": "#5F6672"}
PAGE |= {"for-tint": TINTS[1], "against-tint": TINTS[-1]}
PAGE |= {"border": "#9AA3AD", "link": "#8A94A0", "grid": "#E6E9ED"}
PAGE |= {"lit": "#FFF3C4", "lit-ink": "#6B4E00", "lit-outline": "#C99700"}
