"""The one exception that regvar raises for problems that a user can fix."""

import re
from collections.abc import Callable


class RegvarError(ValueError):
    """Its message is one line that says what was found and what to do."""

    def reworded(self, advice: Callable[[str], str]) -> "RegvarError":
        """For an interface that is no command line: each "pass --option" becomes `advice(option)`."""

        def replacement(match: re.Match[str]) -> str:
            words = advice(match[2])
            return words.capitalize() if match[1] == "P" else words

        return RegvarError(re.sub(r"\b([Pp])ass --([a-z-]+)", replacement, str(self)))
