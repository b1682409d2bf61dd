"""The photo sets that training and benchmarks read, and their split by person."""

from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
LONDON = SHARED / "faces" / "london"
NEUTRAL = ("neutral_front", "neutral_left_3quarter", "neutral_right_3quarter")
SMILING = ("smiling_front", "smiling_left_3quarter", "smiling_right_3quarter")
PROFILES = ("neutral_left_profile", "neutral_right_profile")
TEST_PEOPLE = 30  # the first by name, which is what `score.py prepare --people 30` takes
_CONGRESS_TEST_EVERY = 5


def london_people(training: bool) -> list[str]:
    people = sorted(path.stem for path in (LONDON / NEUTRAL[0]).glob("*.jpg"))
    return people[TEST_PEOPLE:] if training else people[:TEST_PEOPLE]


def london_photos(person: str, views: tuple[str, ...]) -> list[Path]:
    return [LONDON / view / f"{person}.jpg" for view in views]


def congress_photos(training: bool) -> list[Path]:
    paths = sorted((SHARED / "faces" / "congress").glob("*.jpg"))
    return [path for i, path in enumerate(paths) if bool(i % _CONGRESS_TEST_EVERY) == training]
