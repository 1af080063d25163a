"""Who may make the owner's calls."""

import hmac
import secrets
from urllib.parse import unquote_to_bytes

from fastapi import HTTPException, Request

from regvar.study.settings import on_space, setting

HEADER = "X-Owner-Secret"  # percent-encoded. A private Space uses Authorization itself
OFF = "The owner's actions are off. To turn them on, set the secret REGVAR_OWNER_SECRET in this Space's settings."


class Owner:
    def __init__(self) -> None:
        self._secret = setting("REGVAR_OWNER_SECRET")
        if not self._secret and not on_space():  # a Space's log may be public
            self._secret = secrets.token_urlsafe(18)
            print(f"The owner's secret for the Study page, until this run ends: {self._secret}", flush=True)
        self.problem = None if self._secret else OFF

    async def require(self, request: Request) -> None:
        if self.problem:
            raise HTTPException(403, self.problem)
        if not hmac.compare_digest(unquote_to_bytes(request.headers.get(HEADER, "")), self._secret.encode()):
            raise HTTPException(403, "That is not the owner's secret. Use REGVAR_OWNER_SECRET, or the one printed.")
