"""What the title of a column says about it."""

import re
from collections.abc import Sequence

from neurosim.files.tables.numerals import is_number

PERSON = "person|people|worker|employee|agent|staff|team|crew|driver|student|machine|vehicle"
TASK = "job|task|project|shift"
NAME = rf".*names?|label|city|cities|town|place|location|site|stop|variable|{PERSON}|{TASK}"
ROW_NUMBER = r"|unnamed0|id|index|no|nr|number|row"
ID = rf"{ROW_NUMBER}|node|vertex|point|({NAME}|emp|node|point|row)(id|no|nr|number)"
_THING = "(node|vertex|name|person|city)"
FROM = rf"(from|source|src|start|origin|tail|von)({_THING}?(id)?)|{_THING}[1a]|u|i"
TO = rf"(to|target|dst|dest|destination|end|head|nach)({_THING}?(id)?)|{_THING}[2b]|v|j"
WEIGHT = r"(edge)?weights?|gewicht|w|wt|value|cost|capacity|strength|distance|length|count"
AMOUNT = rf"{WEIGHT}|bias|coeff?(icient)?|time|dist|km|miles"
VALUE = rf"{AMOUNT}|q"
SECOND_NAME = rf"{NAME}|{ID}|col(umn)?"
_LABEL = r"|unnamed0|id|index|(name|label|class|pattern|target|digit|letter|category)s?"
_TWO_TITLES = r"[^\W\d][\w ]*[/\\] ?[^\W\d][\w ]*"  # such as from/to
GLOBE = [
    rf"(gps|geo|city)?({title})(dd|deg|degrees)?"
    for title in (
        "lon|lng|long|.*longitud(e|ine)?|l(ä|ae)nge(ngrad)?",
        "lat|.*latitud(e|ine)?|breite(ngrad)?",
    )
]
PLANE = [
    rf"(coord|coordinate|pos)?({title})(coord|coordinate|pos|km|m)?"
    for title in ("x|east|easting", "y|north|northing", "z")
]


def words_of(title: str) -> list[str]:
    """The words of stop_lat, StopLat and "Stop lat (deg)" are all stop and lat."""
    spaced = re.sub(r"[(\[].*|(?<=[a-z])(?=[A-Z])", " ", title)
    return re.findall(r"[^\W_]+", spaced.lower())


def is_like(title: str, pattern: str) -> bool:
    """Letter case, punctuation and a unit in brackets do not matter."""
    return bool(re.fullmatch(pattern, "".join(words_of(title))))


def like(titles: list[str], pattern: str) -> list[int]:
    return [column for column, title in enumerate(titles) if is_like(title, pattern)]


def is_id(title: str) -> bool:
    """True of id, emp_id and "Badge No", but not of Madrid or "Job No 1"."""
    words = " ".join(words_of(title))
    return title.endswith("#") or bool(re.search(r"(\b(id|nr)|nummer| no| number)$", words))


def ids(titles: list[str]) -> list[int]:
    """The columns of IDs. A word that stands before numbers titles such a column too."""
    found = [column for column, title in enumerate(titles) if column and is_id(title)]
    is_first = titles and not is_number(titles[0]) and all(map(is_number, titles[1:]))
    return [0] * bool(is_first or (titles and (is_like(titles[0], ID) or is_id(titles[0])))) + found


def is_corner(title: str) -> bool:
    """Whether it may stand over the names of the rows: it is empty, or such as city or from/to."""
    is_known = is_like(title, f"{NAME}|{ID}") or is_id(title) or re.fullmatch(_TWO_TITLES, title)
    return not title or bool(is_known and (words_of(title) or title == "#"))


def pattern_labels(titles: list[str]) -> list[int]:
    """A column y is a label beside x1, x2, ..., but a pixel among w, x, y."""
    return like(titles, _LABEL if like(titles, "x") else f"{_LABEL}|y")


def axis_columns(titles: list[str], pattern: str) -> list[int]:
    """For latitude and longitude, one word of a title is enough, as in stop_lat."""
    if (whole := like(titles, pattern)) or pattern not in GLOBE:
        return whole
    return [k for k, title in enumerate(titles) if like(words_of(title), pattern)]


def axes(titles: list[str], systems: Sequence[list[str]] = (GLOBE, PLANE)) -> list[int]:
    """The columns of x, y and any z. The list is empty unless x and y are both there."""
    for patterns in systems:
        found = [axis_columns(titles, pattern) for pattern in patterns]
        if found[0] and found[1] and found[0] != found[1]:
            if twice := next((columns for columns in found if len(columns) > 1), None):
                raise ValueError(
                    f"the columns {titles[twice[0]]!r} and {titles[twice[1]]!r} give the same "
                    "coordinate. Rename or remove one"
                )
            return [columns[0] for columns in found if columns]
    return []


def is_header(titles: list[str]) -> bool:
    """Whether the titles name two coordinates, or the two ends of an edge."""
    kinds = (GLOBE, PLANE[:2], [FROM, TO])
    return any(all(axis_columns(titles, pattern) for pattern in patterns) for patterns in kinds)
