"""The part of the Hub's stand-in that holds contents: as much of the Xet protocol as hf_xet needs for small files."""

import struct
from itertools import count


class Xet:
    def __init__(self):
        self.xorbs = {}  # hash: its chunks, each with its header
        self.files = {}  # hash: its segments, each (xorb, size, first chunk, end chunk)

    def add_xorb(self, digest, data):
        self.xorbs[digest] = chunks = []
        while data and not data.startswith(b"XETBLOB"):  # the footer
            end = 8 + int.from_bytes(data[1:4], "little")
            chunks.append(data[:end])
            data = data[end:]

    def add_shard(self, shard):
        """After its header, a shard has 48-byte records: a file's, then its segments', then optional ones."""
        records = (shard[at : at + 48] for at in count(48, 48))
        while not (record := next(records)).startswith(b"\xff" * 32):
            flags, segments = struct.unpack_from("<2I", record, 32)
            own = [next(records) for _ in range(segments + segments * (flags >> 31) + (flags >> 30 & 1))]
            self.files[_hash(record)] = [(_hash(part), *struct.unpack_from("<3I", part, 36)) for part in own[:segments]]

    def size(self, digest):
        return sum(size for _, size, _, _ in self.files[digest])

    def reconstruction(self, digest, url):
        """How to put a file together from `url`/<xorb>/<first chunk>/<end chunk>."""
        terms, fetch = [], {}
        for xorb, size, start, end in self.files[digest]:
            chunks = {"start": start, "end": end}
            span = {"start": 0, "end": len(self.chunks(xorb, start, end)) - 1}
            terms.append({"hash": xorb, "unpacked_length": size, "range": chunks})
            fetch.setdefault(xorb, []).append(
                {"range": chunks, "url": f"{url}/{xorb}/{start}/{end}", "url_range": span}
            )
        return {"offset_into_first_range": 0, "terms": terms, "fetch_info": fetch}

    def chunks(self, xorb, start, end):
        return b"".join(self.xorbs[xorb][int(start) : int(end)])


def _hash(record):
    return "".join(f"{word:016x}" for word in struct.unpack_from("<4Q", record))
