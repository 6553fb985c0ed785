"""Questions with two answers, of all three kinds. Each list runs from easy to hard."""

import io
import math
from dataclasses import dataclass, field
from random import Random

from PIL import Image, ImageDraw

from studies.models import Item
from studies.models.design import StimulusKind
from studies.protocol.wording.money import money
from studies.services.items.stimuli import store_image

# The question, the statement, the right option and the wrong one.
FACTS = [
    ("Which is heavier?", "A litre of cooking oil, or a litre of water?", "Water", "Cooking oil"),
    ("Which is larger?", "Five eighths, or two thirds?", "Two thirds", "Five eighths"),
    ("Which came first?", "The first telephone call, or the first powered flight?", "The telephone", "The flight"),
    ("Which covers more of the Earth?", "Africa, or North America?", "Africa", "North America"),
    ("Which are there more of?", "Keys on two pianos, or bones in an adult?", "Bones", "Piano keys"),
    ("Which is longer?", "A day on Mars, or a day on Earth?", "A day on Mars", "A day on Earth"),
    ("Which is more likely?", "Among 25 strangers, do any two share a birthday?", "Two of them do", "None of them do"),
    ("Which is further north?", "New York City, or Rome?", "Rome", "New York City"),
    ("Which is further east?", "Bristol, or Edinburgh?", "Bristol", "Edinburgh"),
    ("Which came first?", "The Aztec capital, or teaching at Oxford?", "Oxford", "The Aztec capital"),
]
# How many more there are of the commoner shape, among 60.
SHAPE_MARGINS = [2 * (12 - turn // 4) for turn in range(48)]
# How far the total lies from the budget, in pence.
BILL_MARGINS = [880 - 2 * turn for turn in range(421)]
# How far a product lies from the round number, as a share of it.
PRODUCT_MARGINS = [0.3 - turn / 1500 for turn in range(421)]
GROCERIES = ["Apples", "Bread", "Cheese", "Coffee", "Eggs", "Honey", "Olives", "Pasta", "Rice", "Tea"]
CELL, COLUMNS, ROWS = 96, 12, 8


@dataclass(frozen=True)
class Puzzle:
    kind: StimulusKind
    question: str
    right: str
    wrong: str
    text: str = ""
    fields: list[list[str]] = field(default_factory=list)
    image: bytes = b""


def puzzles() -> list[Puzzle]:
    """All of them, from easy to hard."""
    rng = Random(1)
    series = [
        [shapes(margin, rng, more_circles=turn % 2 == 0) for turn, margin in enumerate(SHAPE_MARGINS)],
        [bill(margin, rng, is_over=turn % 2 == 0) for turn, margin in enumerate(BILL_MARGINS)],
        [product(margin, rng, is_over=turn % 2 == 0) for turn, margin in enumerate(PRODUCT_MARGINS)],
        [Puzzle(StimulusKind.TEXT, question, right, wrong, text) for question, text, right, wrong in FACTS],
    ]
    ranked = [(rank / len(kind), puzzle) for kind in series for rank, puzzle in enumerate(kind)]
    return [puzzle for _, puzzle in sorted(ranked, key=lambda pair: pair[0])]


def puzzle(kind: str, hardness: float, rng: Random) -> Puzzle:
    """`hardness` is at least 0 and less than 1."""
    side = rng.random() < 0.5
    if kind == StimulusKind.IMAGE:
        return shapes(SHAPE_MARGINS[int(hardness * len(SHAPE_MARGINS))], rng, more_circles=side)
    if kind == StimulusKind.FIELDS:
        return bill(BILL_MARGINS[int(hardness * len(BILL_MARGINS))], rng, is_over=side)
    return product(PRODUCT_MARGINS[int(hardness * len(PRODUCT_MARGINS))], rng, is_over=side)


def as_item(puzzle: Puzzle, label: int) -> Item:
    """Stores the puzzle's image, if it has one, but not the item."""
    return Item(
        kind=puzzle.kind,
        question=puzzle.question,
        text=puzzle.text,
        fields=puzzle.fields,
        image=store_image(puzzle.image) if puzzle.image else "",
        option_0=puzzle.wrong if label else puzzle.right,
        option_1=puzzle.right if label else puzzle.wrong,
        label=label,
    )


def shapes(margin: int, rng: Random, *, more_circles: bool) -> Puzzle:
    """The two kinds differ in shape as well as colour, for those who cannot tell the colours apart."""
    circles = 30 + (margin if more_circles else -margin) // 2
    picture = Image.new("RGB", (COLUMNS * CELL, ROWS * CELL), "#f3f5f9")
    draw = ImageDraw.Draw(picture)
    for number, cell in enumerate(rng.sample(range(COLUMNS * ROWS), 60)):
        row, column = divmod(cell, COLUMNS)
        x, y = (CELL * (place + rng.uniform(0.35, 0.65)) for place in (column, row))
        if number < circles:
            draw.circle((x, y), 25, fill="#2f6fd0")
        else:
            draw.rectangle((x - 22, y - 22, x + 22, y + 22), fill="#d9730d")
    encoded = io.BytesIO()
    picture.save(encoded, "BMP")
    options = ["Circles", "Squares"] if more_circles else ["Squares", "Circles"]
    question = "At a glance, are there more circles or more squares?"
    text = "Blue circles and orange squares, scattered at random"
    return Puzzle(StimulusKind.IMAGE, question, options[0], options[1], text, image=encoded.getvalue())


def product(margin: float, rng: Random, *, is_over: bool) -> Puzzle:
    mark, factor = rng.randrange(3000, 9001, 500), rng.randint(23, 59)
    other = math.ceil(mark * (1 + margin) / factor) if is_over else math.floor(mark * (1 - margin) / factor)
    options = ["Over", "Under"] if is_over else ["Under", "Over"]
    question = f"At a glance, is this over or under {mark:,}?"
    return Puzzle(StimulusKind.TEXT, question, options[0], options[1], f"{factor} \N{MULTIPLICATION SIGN} {other}")


def bill(margin: int, rng: Random, *, is_over: bool) -> Puzzle:
    budget = rng.choice([2000, 2500, 3000])
    total = budget + (margin if is_over else -margin)
    shares = [rng.uniform(1, 4) for _ in range(6)]
    prices = [round(total * share / sum(shares)) for share in shares[1:]]
    prices.append(total - sum(prices))
    fields = [[name, money(price, "GBP")] for name, price in zip(rng.sample(GROCERIES, 6), prices, strict=True)]
    options = ["Over", "Under"] if is_over else ["Under", "Over"]
    question = f"At a glance, does this shopping come to over or under £{budget // 100}?"
    return Puzzle(StimulusKind.FIELDS, question, options[0], options[1], fields=fields)
