from typing import Self

from pydantic import ValidationError


class InputError(ValueError):
    """Something the user can put right. The message says what, and every interface shows it as it is."""

    @classmethod
    def of_options(cls, error: ValidationError) -> Self:
        """The first problem with some options, named as on the command line."""
        problem = error.errors()[0]
        return cls(f"--{str(problem['loc'][0]).replace('_', '-')}: {problem['msg']}.")


class TooLittleData(InputError):
    """The trials are sound, but too few to train on."""
