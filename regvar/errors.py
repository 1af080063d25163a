"""The one exception that regvar raises for problems that a user can fix."""


class RegvarError(ValueError):
    """Its message is one line that says what was found and what to do."""
