"""A language's words for numbers and units: Unicode's CLDR, and what that lacks."""

import logging
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from babel import Locale, UnknownLocaleError
from babel.numbers import get_currency_name, get_decimal_symbol, get_group_symbol
from babel.units import format_unit
from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError, RbnfSpecialRule, TextRulePart

UNITS = {
    "%": "concentr-percent",
    "mg": "mass-milligram",
    "mcg": "mass-microgram",
    "μg": "mass-microgram",
    "g": "mass-gram",
    "kg": "mass-kilogram",
    "lb": "mass-pound",
    "lbs": "mass-pound",
    "oz": "mass-ounce",
    "ml": "volume-milliliter",
    "dl": "volume-deciliter",
    "l": "volume-liter",
    "mm": "length-millimeter",
    "cm": "length-centimeter",
    "km": "length-kilometer",
    "°c": "temperature-celsius",
    "°f": "temperature-fahrenheit",
    "°": "angle-degree",
}
CURRENCIES = {"$": "USD", "£": "GBP", "€": "EUR", "¥": "JPY", "₹": "INR", "kč": "CZK", "zł": "PLN"}
CURRENCIES |= {code.lower(): code for code in CURRENCIES.values() if code != "JPY"}


class Wording(NamedTuple):
    """What CLDR does not say about a language. Nouns stand in the forms one, few, many, other."""

    conjunction: str = ""
    range: str = ""
    fractions: tuple[str, ...] = ()
    """One half, one quarter and three quarters."""
    money: tuple[tuple[str, str], ...] = ()
    """Everyday names, where CLDR has formal ones such as "US dollars"."""
    genders: tuple[tuple[str, str], ...] = ()
    """Of the units and currencies that do not take the plain numeral."""
    ordinal_dot: bool = False


_WORDINGS = {
    "en": Wording(
        "and",
        "to",
        ("a half", "a quarter", "three quarters"),
        (
            ("USD", "dollar - - dollars"),
            ("GBP", "pound - - pounds"),
            ("JPY", "yen - - yen"),
            ("INR", "rupee - - rupees"),
        ),
    ),
    "cs": Wording(
        "a",
        "až",
        ("půl", "čtvrt", "tři čtvrtě"),
        (
            ("CZK", "koruna koruny koruny korun"),
            ("USD", "dolar dolary dolaru dolarů"),
            ("GBP", "libra libry libry liber"),
        ),
        (("CZK", "feminine"), ("GBP", "feminine"), ("EUR", "neuter"), ("concentr-percent", "neuter")),
        ordinal_dot=True,
    ),
    "de": Wording(
        "und",
        "bis",
        ("einhalb", "ein viertel", "drei viertel"),
        (("USD", "dollar - - dollar"), ("GBP", "pfund - - pfund")),
        ordinal_dot=True,
    ),
}
_POINTS = {"cs": "celá", "ru": "запятая", "zh": "点"}
_PLURAL_FORMS = ("one", "few", "many", "other")

# CLDR has no Czech ordinals, and its "jedna tisíc" and "dvě tisíce" are not what people say.
_CZECH_ORDINALS = (
    "nultý první druhý třetí čtvrtý pátý šestý sedmý osmý devátý desátý jedenáctý dvanáctý třináctý "
    "čtrnáctý patnáctý šestnáctý sedmnáctý osmnáctý devatenáctý dvacátý třicátý čtyřicátý padesátý "
    "šedesátý sedmdesátý osmdesátý devadesátý"
)
_CZECH_SCALES = {10**3: "tisíc tisíce tisíc", 10**6: "milion miliony milionů"}


class Numerals:
    """Methods return lower-case words, or the digits where the language has no rule for them."""

    def __init__(self, language: str) -> None:
        base, _, region = language.replace("-", "_").partition("_")
        self.base = base.lower()
        self.wording = _WORDINGS.get(self.base, Wording())
        self.locale = _locale(f"{self.base}_{region}") or _locale(self.base) or Locale("root")
        self.decimal_mark = get_decimal_symbol(self.locale)
        self.groups_with_space = get_group_symbol(self.locale).isspace()
        self.months = {name.lower() for name in self.locale.months["format"]["wide"].values()}
        self._engine = _engine(self.base)
        self.cardinal_rules = [
            name
            for name, rules in self._engine.rulesets.items()
            if name.startswith(("spellout-numbering", "spellout-cardinal"))
            and "year" not in name
            and not rules.is_private
        ]
        says_and = self.base == "en" and region.upper() in ("GB", "IE", "AU", "NZ", "ZA", "IN")
        self._plain_rules = "spellout-numbering-verbose" if says_and else "spellout-numbering"
        self._nouns: dict[tuple[str, str], str] = {}
        self._plural_form = lru_cache(maxsize=1 << 14)(
            lambda number: self.locale.plural_form(Decimal(number))
        )
        self.spell = lru_cache(maxsize=1 << 14)(self._spell)
        self.point = _POINTS.get(self.base) or self._sign_word(RbnfSpecialRule.IMPROPER_FRACTION)
        self.minus = self._sign_word(RbnfSpecialRule.NEGATIVE_NUMBER)

    def _sign_word(self, sign: RbnfSpecialRule) -> str:
        for name in self.cardinal_rules:
            if rule := self._engine.rulesets[name].special_rules.get(sign):
                return (
                    "".join(part.text for part in rule.parts if isinstance(part, TextRulePart))
                    .strip()
                    .lower()
                )
        return ""

    def _spell(self, number: str, rules: str | None = None) -> str:
        """`number` has ASCII digits and perhaps a decimal point; `rules` names a CLDR rule set."""
        whole, _, decimals = number.partition(".")
        if decimals:  # Put together here: the engine fails on some, such as 0.5.
            rules = "spellout-cardinal-feminine" if self.base == "cs" else None
            return (
                f"{self.spell(whole, rules)} {self.point} {self.digits(decimals)}" if self.point else number
            )
        try:
            words = "".join(self._engine.iter_format_number(int(number), rules or self._plain_rules))
        except RbnfError:
            return self.spell(number) if rules else number
        return words.replace("\xad", "").lower()

    def digits(self, digits: str) -> str:
        return " ".join(self.spell(str(int(digit))) for digit in digits)

    def ordinal(self, number: str, *, of_month: bool = False) -> str:
        if self.base == "cs" and of_month:
            return " ".join(word.replace("ý", "é") + "ho" for word in self.ordinal(number).split())
        by_gender = "spellout-ordinal-masculine" in self._engine.rulesets
        return self.spell(number, "spellout-ordinal-masculine" if by_gender else "spellout-ordinal")

    def counted(self, number: str, unit: str) -> str:
        """A number with its noun, which is a value of `UNITS` or `CURRENCIES`."""
        gender = dict(self.wording.genders).get(unit, "masculine")
        rules = f"spellout-cardinal-{gender}"
        return (
            f"{self.spell(number, rules if rules in self.cardinal_rules else None)} {self.noun(number, unit)}"
        )

    def noun(self, number: str, unit: str) -> str:
        key = (unit, self._plural_form(number))
        if key not in self._nouns:
            self._nouns[key] = self._noun(Decimal(number), unit)
        return self._nouns[key]

    def _noun(self, value: Decimal, unit: str) -> str:
        if everyday := dict(self.wording.money).get(unit):
            return everyday.split()[_PLURAL_FORMS.index(self.locale.plural_form(value))]
        if unit.isupper():
            return get_currency_name(unit, value, self.locale).lower()
        phrase = format_unit(value, unit, "long", format="0", locale=self.locale)
        return "".join(letter for letter in phrase if not letter.isdigit()).strip().lower()


@lru_cache(maxsize=32)
def numerals(language: str) -> Numerals:
    return Numerals(language)


def _locale(name: str) -> Locale | None:
    try:
        return Locale.parse(name)
    except (ValueError, UnknownLocaleError):
        return None


def _engine(language: str) -> RbnfEngine:
    language = "no" if language == "nb" else language
    if language not in RbnfEngine.get_supported_languages():
        logging.getLogger(__name__).warning(
            f"numbers cannot be spelled out in '{language}': write them as words"
        )
        return RbnfEngine(language)
    engine = RbnfEngine.for_language(language)
    if language == "cs":
        _mend_czech(engine)
    # The engine spells a number's parts by calling itself, and most parts recur.
    parts = engine.iter_format_number
    remembered = lru_cache(maxsize=1 << 14)(lambda *given, **named: tuple(parts(*given, **named)))
    engine.iter_format_number = remembered  # type: ignore[method-assign]
    return engine


def _mend_czech(engine: RbnfEngine) -> None:
    for value, word in zip([*range(20), *range(20, 100, 10)], _CZECH_ORDINALS.split(), strict=True):
        engine.add_rule(str(value), f"{word}[ →→];" if value >= 20 else f"{word};", "spellout-ordinal")
    for gender in ("masculine", "feminine", "neuter"):
        rules = f"spellout-cardinal-{gender}"
        for scale, nouns in _CZECH_SCALES.items():
            one, few, many = nouns.split()
            engine.add_rule(str(scale), f"{one}[ →→];", rules)
            engine.add_rule(str(2 * scale), f"←%spellout-cardinal-masculine← {few}[ →→];", rules)
            engine.add_rule(str(5 * scale), f"←%spellout-cardinal-masculine← {many}[ →→];", rules)
