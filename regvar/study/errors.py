"""The two refusals that a caller treats differently from bad input."""

from regvar.errors import RegvarError


class Conflict(RegvarError):
    """The request does not fit what is stored. Its sender should look again."""


class Unavailable(RegvarError):
    """The request was not confirmed as stored, and may be repeated."""
