"""Reading numbers aloud: amounts, units, money, times, ordinals, fractions and codes."""

import re
from functools import lru_cache

from fewgram.text.numerals import CURRENCIES, UNITS, Numerals, numerals

_LONGEST_AMOUNT = 12
"""Digits. A longer number is a code, which is read digit by digit."""
_YEARS = range(1900, 2100)
_WORD_ENDS = r"(?![^\W\d_])"
_FRACTIONS = ("1/2", "1/4", "3/4")
_ORDINAL_ENDINGS = {
    "en": "st|nd|rd|th",
    "fr": "er|ème|e",
    "nl": "ste|de|e",
    "es": r"\.?o",
    "it": "o",
    "pt": r"\.?o",
}
# In English a unit is singular before these: "500 milligram tablets".
_MEASURED = "tab(?:let)?s?|cap(?:sule|let)?s?|pills?|doses?|sachets?|bottles?|tubes?|packs?|parcels?|notes?"
_NOTHING = "(?!)"


class NumberReader:
    def __init__(self, words: Numerals) -> None:
        self._words = words
        self._english = words.base == "en"
        self._pattern = _pattern(words)

    def spell_out(self, text: str) -> str:
        """Lower-case `text` with words for its numbers. Their punctuation and spaces are left untidy."""
        text = self._pattern.sub(lambda found: f" {self._read(found)} ", text)
        for symbol in ("%", "°c", "°f", "°"):
            if symbol in text:
                text = text.replace(symbol, f" {self._words.noun('5', UNITS[symbol])} ")
        return text.replace("&", f" {self._words.wording.conjunction} ")

    def _read(self, found: re.Match[str]) -> str:
        if found[0].isdigit():
            return self._bare(found[0])
        if found["hour"]:
            return self._time(int(found["hour"]), int(found["minute"]), has_half_day=bool(found["half_day"]))
        if found["day"]:
            day = self._words.ordinal(found["day"], of_month=True)
            return f"{day} {self._words.ordinal(found['month'])}"
        if found["rank"]:
            return self._words.ordinal(found["rank"], of_month=found["next"] in self._words.months)
        if found["fraction"]:
            return self._fraction(found["whole"], found["fraction"].replace("⁄", "/"))
        if found["decade"]:
            return re.sub("y$", "ie", self._bare(found["decade"])) + "s"
        if found["code"]:
            return " ".join(self._bare(part) for part in re.findall(r"\d+", found["code"]))
        return self._amount(found)

    def _time(self, hour: int, minute: int, *, has_half_day: bool) -> str:
        spell = self._words.spell
        if self._words.base == "de":
            hours = spell(str(hour), "spellout-cardinal-masculine")
            return f"{hours} uhr {spell(str(minute)) if minute else ''}"
        if not self._english:
            minutes = self._words.digits(f"{minute:02}") if minute < 10 else spell(str(minute))
        elif minute:
            minutes = f"{'oh' if minute < 10 else ''} {spell(str(minute))}"
        else:
            minutes = "" if has_half_day else "o'clock" if 1 <= hour <= 12 else "hundred"
        return f"{spell(str(hour))} {minutes}"

    def _fraction(self, whole: str | None, fraction: str) -> str:
        wording = self._words.wording
        name = wording.fractions[_FRACTIONS.index(fraction)]
        return f"{self._bare(whole)} {wording.conjunction} {name}" if whole else name.removeprefix("a ")

    def _amount(self, found: re.Match[str]) -> str:
        whole = "".join(str(int(digit)) for digit in found["integer"] or "0" if digit.isdigit())
        decimals = "".join(str(int(digit)) for digit in found["decimals"] or "")
        symbol = found["currency"] or found["unit"]
        unit = CURRENCIES.get(symbol) or UNITS.get(symbol)
        if len(whole) > _LONGEST_AMOUNT or len(decimals) > _LONGEST_AMOUNT:
            return f"{self._words.digits(whole + decimals)} {symbol or ''}"
        number = f"{whole}.{decimals}" if decimals.strip("0") else whole
        if found["scale"]:
            words = f"{self._words.spell(number)} {found['scale']} {self._words.noun('5', unit or '')}"
        elif symbol in CURRENCIES and len(decimals) == 2 and number != whole:
            words = self._price(whole, decimals, CURRENCIES[symbol])
        elif unit and found["measured"]:
            words = f"{self._words.spell(number)} {self._words.noun('1', unit)}"
        elif unit:
            words = self._words.counted(number, unit)
        else:
            words = self._words.spell(number)
        if found["minus"]:
            words = f"{self._words.minus} {words}"
        return f"{words} {self._words.wording.range}" if found["range"] else words

    def _price(self, whole: str, hundredths: str, currency: str) -> str:
        """As at a till: three pounds fifty."""
        if self._english and not int(whole):
            one, several = ("penny", "pence") if currency == "GBP" else ("cent", "cents")
            return f"{self._words.spell(hundredths)} {one if int(hundredths) == 1 else several}"
        return f"{self._words.counted(whole, currency)} {self._words.spell(hundredths)}"

    def _bare(self, digits: str) -> str:
        """Digits with no sign, separator or unit, which may be a code or a year."""
        if len(digits) > _LONGEST_AMOUNT or (len(digits) > 1 and int(digits[0]) == 0):
            return self._words.digits(digits)
        is_year = int(digits) in _YEARS and self._words.base in ("en", "de", "nl")
        return self._words.spell(str(int(digits)), "spellout-numbering-year" if is_year else None)


@lru_cache(maxsize=32)
def number_reader(language: str) -> NumberReader:
    return NumberReader(numerals(language))


def _any_of(symbols: list[str]) -> str:
    return "|".join(map(re.escape, sorted(symbols, key=len, reverse=True)))


def _pattern(words: Numerals) -> re.Pattern[str]:
    uses_point = words.decimal_mark != ","
    group = ",'" if uses_point else ".' " if words.groups_with_space else ".'"
    # Where the comma is the decimal mark, people also type a point; a comma elsewhere separates a list.
    decimal = "." if uses_point else ",."
    signs = re.escape("".join(symbol for symbol in CURRENCIES if len(symbol) == 1))
    dot = r"\." if words.wording.ordinal_dot else _NOTHING
    ending = _ORDINAL_ENDINGS.get(words.base, _NOTHING)
    fractions = "|".join(_FRACTIONS).replace("/", "[/⁄]") if words.wording.fractions else _NOTHING
    english = "" if words.base == "en" else _NOTHING
    return re.compile(
        rf"""(?=[-−.\d{signs}]) (?:
          (?P<hour>[01]?\d|2[0-4]) (?: : | {english} \.(?=\d\d[ ]?[ap]\.?m\b) ) (?P<minute>[0-5]\d) (?!\d)
            (?: (?=(?P<half_day>[ ]?[ap]\.?m\b)) | [ ]uhr\b )?
        | (?P<day>[0-3]?\d) {dot} [ ]? (?P<month>[01]?\d) \. (?!\d{{3}}\b)
        | (?P<rank>\d{{1,9}}) (?: (?:{ending}) {_WORD_ENDS} | (?<!\d\d\d) {dot} (?=[ ]?(?P<next>[^\W\d_]+)) )
        | (?: (?P<whole>\d{{1,3}}) [ ]+ )? (?<![/⁄]) (?P<fraction>{fractions}) (?![/⁄\d])
        | {english} (?P<decade>(?:19|20)?[1-9]0) '?s \b
        | (?P<code> \d+ (?: (?:[-/]\d+){{2,}} | (?!(?:\.\d{{3}})+(?!\.?\d)) (?:\.\d+){{2,}} ) )
        | (?P<minus> (?<![^\s(]) [-−] )? (?: (?P<currency>[{signs}]) [ ]? )?
          (?: (?P<integer> [1-9]\d{{0,2}} (?P<group>[{group}]) \d{{3}} (?:(?P=group)\d{{3}})* (?!\d) | \d+ )
            | (?<![\w.]) (?=\.\d) )
          (?: [{decimal}] (?P<decimals>\d+) | ,- )?
          (?(currency) (?: {english} [ ] (?P<scale>thousand|million|billion) \b )?
            | (?: [ -]? (?P<unit>{_any_of([*UNITS, *CURRENCIES])}) (?![\w']) )? )
          (?: {english} (?=[ ](?P<measured>{_MEASURED})\b) )?
          (?P<range> (?<![\d.,]{{5}}) [-–] (?=[{signs}]?[1-9]\d{{0,2}}(?!\d)|0[.,]\d) )?
        )""",
        re.VERBOSE,
    )
