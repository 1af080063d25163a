"""Puts the app on a Hugging Face Space, with a private bucket for its studies."""

import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from regvar.errors import RegvarError
from regvar.files import bundled

# Each is named, so that nothing that a user saved beside them is published.
FILES = (
    "app.py",
    "requirements.txt",
    "LICENSE",
    *(f"assets/{name}" for name in ("examples.csv", "ladders.csv", "no_sentiment.csv", "topics.csv")),
    *(
        f"assets/{name}"
        for name in ("foreign.txt", "synonyms.txt", "opposites.txt", "planted_faults.csv", "opening.json")
    ),
    *(f"assets/evidence/{name}.json" for name in ("prior", "toy", "classification", "ablations")),
    *(f"assets/evidence/{name}.json" for name in ("generation", "tables", "senteval", "published")),
    *(f"checkpoints/{part}.safetensors" for part in ("orthrus", "hydra", "sphere", "critic")),
    "checkpoints/config.json",
    "checkpoints/README.md",
)
CODE = ("*/**/*.py", "*.py", "web/static/*.js", "web/static/*.css", "web/static/*.html")
ABOUT = """
# regvar

Heavy-tailed sentence embeddings: a label that survives dilation, and paraphrases that keep it. The
[model card](checkpoints/README.md) has the data, the credits and the scores.
"""
NEW_SPACE = {"README.md", ".gitattributes"}
BUCKET, TOKEN, SECRET = "REGVAR_BUCKET", "HF_TOKEN", "REGVAR_OWNER_SECRET"


def write_space(folder: Path) -> list[str]:
    """Write all that a Space needs into a new or empty folder, and return the names."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise RegvarError(f"{folder} is not an empty folder. Remove it, or choose another with --output.")
    package = Path(__file__).parent
    code = {
        f"regvar/{path.relative_to(package).as_posix()}": path for pattern in CODE for path in package.glob(pattern)
    }
    code.pop("regvar/app.py", None)  # a wheel keeps it inside the package
    sources = {name: bundled(name) for name in FILES} | code
    for name, source in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
    front_matter = bundled("README.md").read_text("utf-8").split("---\n")[1]
    (folder / "README.md").write_text(f"---\n{front_matter}---\n{ABOUT}", "utf-8")
    return sorted([*sources, "README.md"])


def require_name(space: str) -> None:
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", space, re.ASCII):
        raise RegvarError(f'"{space}" is not the name of a Space. Write it as OWNER/NAME.')


def deploy(space: str, hardware: str, private: bool, space_token: str | None, secret: str | None) -> Iterator[str]:
    """Create or update the Space, telling of each step as it is done. An update keeps its settings."""
    from huggingface_hub import get_token
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils import httpx

    require_name(space)
    if not (token := get_token()):
        raise RegvarError("You are not logged in to Hugging Face. Run `hf auth login` with a token that may write.")
    try:
        yield from _steps(space, hardware, private, space_token, secret, token)
    except HfHubHTTPError as error:
        advice = {
            401: "Run `hf auth login` with a token that may write.",
            402: "This hardware needs a paid plan; a free account may use --hardware zero-a10g.",
            403: f"Check that your token may write to {space.partition('/')[0]}.",
        }.get(error.response.status_code, "Run the command again: it goes on from where it stopped.")
        raise RegvarError(
            f"The Hub refused ({error.server_message or error.response.status_code}). {advice}"
        ) from error
    except httpx.TransportError as error:
        raise RegvarError("The Hub cannot be reached. Check the connection, and run the command again.") from error


def _steps(
    space: str, hardware: str, private: bool, space_token: str | None, secret: str | None, token: str
) -> Iterator[str]:
    from huggingface_hub import HfApi, SpaceHardware

    api = HfApi(token=token)
    if hardware not in list(SpaceHardware):
        raise RegvarError(
            f'There is no hardware "{hardware}": choose from {", ".join(h.value for h in SpaceHardware)}.'
        )
    if not api.repo_exists(space, repo_type="space"):
        flavour = SpaceHardware(hardware)
        api.create_repo(space, repo_type="space", space_sdk="gradio", space_hardware=flavour, private=private)
        yield f"Created the {'private' if private else 'public'} Space {space} on {hardware}."
    elif (files := set(api.list_repo_files(space, repo_type="space")) - NEW_SPACE) and "regvar/cli/use.py" not in files:
        raise RegvarError(f"The Space {space} holds another app. Choose another name.")

    # Secrets, unlike variables, are neither public nor copied into a duplicate of the Space.
    has = api.get_space_secrets(space).keys() | api.get_space_variables(space).keys()
    if BUCKET not in has:
        bucket = f"{space}-studies"
        api.create_bucket(bucket, private=True, exist_ok=True)
        if not api.bucket_info(bucket).private:
            raise RegvarError(f"The bucket {bucket} is public, and ratings must not be. Make it private.")
        api.add_space_secret(space, BUCKET, bucket)
        yield f"Studies are kept in the private bucket {bucket}."
    if space_token or TOKEN not in has:
        api.add_space_secret(space, TOKEN, space_token or token)
        yield f"The Space writes to its bucket with {'the token given' if space_token else 'your own token'}."
    if secret or SECRET not in has:
        chosen = secret or secrets.token_urlsafe(24)
        api.add_space_secret(space, SECRET, chosen)
        yield "The owner's secret is set." if secret else f"The owner's secret, shown only now: {chosen}"

    with tempfile.TemporaryDirectory() as folder:
        count = len(write_space(Path(folder)))
        stale = ["regvar/*", "assets/*", "checkpoints/*"]
        api.upload_folder(
            repo_id=space, repo_type="space", folder_path=folder, delete_patterns=stale, commit_message="Deploy regvar"
        )
    yield f"Uploaded {count} files. The Space is building at {api.endpoint}/spaces/{space}"
