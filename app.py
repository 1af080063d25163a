"""The entry point of a Hugging Face Space: the same as `regvar serve`."""

from regvar.cli import main

if __name__ == "__main__":
    main(["serve"])
