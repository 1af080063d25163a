"""Users' tables, the bundled sentences and word lists, and the public data sets."""
