"""Damages good input at random. The same seed does the same damage."""

import json
import re

NUMBERS = ["0", "-1", "1", "2", "7", "00", "0.0", "1e-320", "1e308", "1e999", "nan", "inf", "-inf", "²", "٣", "1,5", ""]
NUMBERS += ["99999", str(2**31), str(2**63 - 1), str(2**64), "9" * 400, "9" * 5000]
SIGNS = [
    *"-:;,.[]{}()<>&*!?#|%/=+\\'\"\n\r\t \0\x1b\xa0\ufeffßİ",
    "->",
    "..",
    "N/A",
    "!!binary ",
    "!!set ",
    "<<: ",
    "? ",
]
VALUES = [
    0,
    1,
    -1,
    2,
    99,
    2**31,
    2**63 - 1,
    10**400,
    0.5,
    1e-320,
    1e11,
    1e308,
    -1e308,
    None,
    True,
    "",
    "x",
    "1",
    [],
    {},
]
_NUMBER, _WORD = re.compile(r"[0-9]+(?:\.[0-9]+)?"), re.compile(r"[^\s|,]+")


def text(rng, good, times=2):
    for _ in range(rng.randint(1, times)):
        good = rng.choice([_number, _number, _word, _sign, _lines])(rng, good)
    return good


def fields(rng, good, times=2):
    """Of JSON lines, which stay JSON. Each kind of line is as likely as any other, however rare it is."""
    lines = [json.loads(line) for line in good.splitlines()]
    for _ in range(rng.randint(1, times)):
        kind = rng.choice(sorted({str(line.get("type")) for line in lines}))
        line = rng.choice([line for line in lines if str(line.get("type")) == kind])
        if rng.random() < 0.1:
            lines.insert(rng.randrange(len(lines)) + 1, lines.pop(lines.index(line)) if rng.random() < 0.5 else line)
        else:
            _field(rng, line)
    return "".join(json.dumps(line, separators=(",", ":"), ensure_ascii=False) + "\n" for line in lines)


def _field(rng, line):
    by_path = {}
    for path, owner, key in _places(line, ()):
        by_path.setdefault(path, []).append((owner, key))
    alike = rng.choice(list(by_path.values()))
    other = rng.choice([owner[key] for owner, key in alike])
    value, draw = (
        rng.choice([one for one in VALUES if type(one) is type(other) or rng.random() < 0.3] or VALUES),
        rng.random(),
    )
    # The last first, so that a deletion moves none of the others.
    for owner, key in alike[::-1] if rng.random() < 0.2 else [rng.choice(alike)]:
        if draw < 0.2:
            del owner[key]
        else:
            owner[key] = json.loads(json.dumps(other if draw < 0.35 else value))


def _places(owner, path):
    for key in owner if isinstance(owner, dict) else range(len(owner)):
        here = (*path, key if isinstance(owner, dict) else "")
        yield here, owner, key
        if isinstance(owner[key], dict | list):
            yield from _places(owner[key], here)


def _number(rng, good):
    return _replaced(rng, good, _NUMBER, NUMBERS)


def _word(rng, good):
    return _replaced(rng, good, _WORD, ["", *rng.choices(_WORD.findall(good) or [""], k=4)])


def _replaced(rng, good, pattern, others):
    """A line is chosen first, or long tables would take all the damage."""
    lines = good.split("\n")
    at = rng.randrange(len(lines))
    if found := list(pattern.finditer(lines[at])):
        start, end = rng.choice(found).span()
        lines[at] = lines[at][:start] + rng.choice(others) + lines[at][end:]
    return "\n".join(lines)


def _sign(rng, good):
    at = rng.randint(0, len(good))
    return good[:at] + rng.choice(SIGNS) + good[at + rng.choice([0, 1, 5]) :]


def _lines(rng, good):
    lines = good.split("\n")
    at, source = rng.randrange(len(lines)), rng.randrange(len(lines))
    lines[at : at + rng.choice([0, 1, 3, 99])] = lines[source : source + rng.choice([0, 1, 3])]
    return "\n".join(lines)
