from decimal import Decimal

from studies.protocol.wording.language import spoken

SYMBOLS = {"GBP": "£", "EUR": "€"}


def units(cents: int) -> Decimal:
    """Whole cents as an exact amount with two places."""
    return Decimal(cents).scaleb(-2)


def money(cents: int, currency: str) -> str:
    language = spoken()
    amount = f"{units(cents):,}".translate({ord(","): language.thousands, ord("."): language.decimal_point})
    return language.money.format(amount=amount, sign=language.dollar_sign if currency == "USD" else SYMBOLS[currency])


def hourly_cents(cents: float, minutes: float) -> int:
    """Rounded down, so that a rate just under a minimum never appears to meet it."""
    return int(cents * 60 / minutes)
