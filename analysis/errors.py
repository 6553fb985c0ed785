class InputError(ValueError):
    """Something the user can put right. The message says what, and every interface shows it as it is."""


class TooLittleData(InputError):
    """The trials are sound, but too few to train on."""
