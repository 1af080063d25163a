"""Small studies with model-written sentences, scripted raters, and the study's routes on a bare server.

Run as a script, it is that server.
"""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from http.client import HTTPException

from regvar.errors import RegvarError
from regvar.study import owner, rating
from regvar.study.database import Database
from regvar.study.design import Source, freeze
from regvar.study.plan import Plan
from regvar.study.store import Store
from regvar.study.wording import CHECKS

SECRET = "an owner's sécret"
SETTINGS = ("REGVAR_OWNER_SECRET", "REGVAR_BUCKET", "REGVAR_STUDY_DIR", "SPACE_ID")
GOOD = {"cohesion": "yes", "sentiment": "positive"}
BAD = {"cohesion": "no", "sentiment": "negative"}  # fails both of the usual checks, as GOOD does


def small_study(sources=4, methods=("raw", "hydra"), **plan):
    texts = [f"Dish {n} was lovely." for n in range(sources)]
    outputs = {name: [text.replace("was", "was" + " so" * m) for text in texts] for m, name in enumerate(methods)}
    plan = Plan(**{"raters": len(methods), "ratings_per_item": 1} | plan)
    return freeze(plan, [Source(text, "positive", 1.3) for text in texts], outputs)


def local_store(folder):
    return Store(Database(folder / "studies.sqlite"))


def added(store, study):
    return owner.add(store, lambda: study)


def asked_for(text):
    """The answers that an attention check asks for; None for any other sentence."""
    return next((check.answers for check in CHECKS if check.text.lower() == text), None)


class Person:
    """A scripted rater who acts on a store as the page does."""

    def __init__(self, store, study, name):
        self.store, self.visit, self.view = store, {"study": study.id, "rater": name}, None

    def send(self, action, **fields):
        function = getattr(rating, "open_study" if action == "open" else action)
        sent = (rating.Submission if fields else rating.Visit)(**self.visit, **fields)
        return self.store.run(lambda database: function(database, sent))

    def do(self, action, **fields):
        self.view = self.send(action, **fields)
        return self

    @property
    def steps(self):
        return self.view.get("steps", [])

    @property
    def sentences(self):
        return [step["text"] for step in self.steps if not asked_for(step["text"])]

    def save(self, step, values):
        return self.do("save", token=step["token"], revision=step["revision"], values=values, seconds=1.5)

    def rate(self, count=None, values=GOOD, attentive=True):
        """Answer this many more steps of the current part, or all."""
        for step in [step for step in self.steps if not step["revision"]][:count]:
            wanted = {"meaning": "yes"} if step["original"] else attentive and asked_for(step["text"])
            self.save(step, wanted or values)
        return self

    def rate_sentences(self, count, values=GOOD):
        while sum(step["revision"] > 0 for step in self.steps if step["text"] in self.sentences) < count:
            self.rate(1, values)
        return self


class WebPerson(Person):
    """The same over HTTP, with a Server for a store. Like the page, it repeats a call until it is confirmed."""

    repeats = 0

    def send(self, action, **fields):
        for _ in range(20):
            try:
                status, reply = self.store.post(action, self.visit | fields)
            except (OSError, HTTPException):
                status = 503
            if status == 200:
                return json.loads(reply)
            if status != 503:
                raise RegvarError(json.loads(reply)["error"])
            self.repeats += 1
            time.sleep(0.15)
        raise TimeoutError(action)


def post(url, body, headers=None):
    request = urllib.request.Request(
        url, json.dumps(body).encode(), {"Content-Type": "application/json"} | (headers or {})
    )
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read().decode()


class Server:
    """The study's routes in a process of their own, with no model. Its port survives a restart."""

    def __init__(self, folder, **environment):
        own = {"REGVAR_STUDY_DIR": str(folder), "REGVAR_OWNER_SECRET": SECRET}
        self.environment = os.environ | dict.fromkeys(SETTINGS, "") | own | environment
        self.socket = socket.create_server(("127.0.0.1", 0), backlog=512)
        self.url = f"http://127.0.0.1:{self.socket.getsockname()[1]}/"

    def start(self):
        number = self.socket.fileno()
        self.process = subprocess.Popen(
            [sys.executable, __file__, str(number)], env=self.environment, pass_fds=[number]
        )

    def kill(self):
        self.process.kill()  # SIGKILL
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self.socket.close()

    def post(self, action, body, headers=None):
        return post(f"{self.url}api/study/{action}", body, headers)


def no_model():
    raise AssertionError("rating must not need the model")


if __name__ == "__main__":
    import uvicorn
    from fastapi import FastAPI

    from regvar.web.study import routes

    config = uvicorn.Config(FastAPI(routes=routes(no_model)), log_level="warning")
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
