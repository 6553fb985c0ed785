from decimal import Decimal

SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€"}


def units(cents: int) -> Decimal:
    """Whole cents as an exact amount with two places."""
    return Decimal(cents).scaleb(-2)


def money(cents: int, currency: str) -> str:
    return f"{SYMBOLS[currency]}{units(cents):,}"


def hourly_cents(cents: float, minutes: float) -> int:
    """Rounded down, so that a rate just under a minimum never appears to meet it."""
    return int(cents * 60 / minutes)
