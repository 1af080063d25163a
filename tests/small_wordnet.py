"""A few synsets of our own, in WordNet's file format, so that EDA runs with no download."""

SYNSETS = {
    "adj": [["good", "fine", "nice"], ["cold", "chilly", "frosty"], ["dirty", "unclean"]],
    "noun": [["soup", "broth"], ["room", "chamber"]],
    "verb": [],
    "adv": [],
}
HEADER = "  1 WordNet 3.0 Copyright notice would stand here\n"


def write_wordnet(root):
    folder = root / "corpora" / "wordnet"
    folder.mkdir(parents=True)
    for part, synsets in SYNSETS.items():
        data, index = HEADER, []
        for words in synsets:
            index += [f"{word} {part[0]} 1 0 1 0 {len(data):08d}\n" for word in words]
            data += f"{len(data):08d} 00 {part[0]} {len(words):02x} {' 0 '.join(words)} 0 000 | a gloss\n"
        (folder / f"data.{part}").write_text(data)
        (folder / f"index.{part}").write_text("".join(sorted(index)))
        (folder / f"{part}.exc").touch()
    (folder / "lexnames").write_text("00\tadj.all\t3\n")
    (folder / "index.sense").touch()
