"""What the title of a column says about it."""

import re

PERSON = "person|people|worker|employee|agent|staff|team|crew|driver|student|machine|vehicle"
TASK = "job|task|project|shift"
NAME = rf".*names?|label|city|cities|town|place|location|site|stop|variable|{PERSON}|{TASK}"
ROW_NUMBER = r"|unnamed0|id|index|no|nr|number|row"
ID = rf"{ROW_NUMBER}|node|vertex|point|({NAME}|emp|node|point|row)(id|no|nr|number)"
_THING = "(node|vertex|name|person|city)"
FROM = rf"(from|source|src|start|origin|tail|von)({_THING}?(id)?)|{_THING}[1a]|u|i"
TO = rf"(to|target|dst|dest|destination|end|head|nach)({_THING}?(id)?)|{_THING}[2b]|v|j"
WEIGHT = r"(edge)?weights?|gewicht|w|wt|value|cost|capacity|strength|distance|length|count"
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


def titles_like(titles: list[str], pattern: str) -> list[int]:
    return [column for column, title in enumerate(titles) if is_like(title, pattern)]


def is_id(title: str) -> bool:
    """True of id, emp_id and "Badge No", but not of Madrid or "Job No 1"."""
    words = " ".join(words_of(title))
    return title.endswith("#") or bool(re.search(r"(\b(id|nr)|nummer| no| number)$", words))


def axis_columns(titles: list[str], pattern: str) -> list[int]:
    """For latitude and longitude, one word of a title is enough, as in stop_lat."""
    if (whole := titles_like(titles, pattern)) or pattern not in GLOBE:
        return whole
    return [k for k, title in enumerate(titles) if titles_like(words_of(title), pattern)]


def is_header(titles: list[str]) -> bool:
    """Whether the titles name two coordinates, or the two ends of an edge."""
    kinds = (GLOBE, PLANE[:2], [FROM, TO])
    return any(all(axis_columns(titles, pattern) for pattern in patterns) for patterns in kinds)
