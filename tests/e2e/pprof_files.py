"""Builds profile.proto messages by hand, for what no real writer produces."""


def varint(value):
    value &= (1 << 64) - 1
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7f | 0x80)
        value >>= 7
    return bytes(out + bytes([value]))


def field(number, value):
    """A number, a list of numbers to pack, or bytes."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, list):
        value = b"".join(map(varint, value))
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values):
    """Of the fields 1, 2 and so on."""
    return b"".join(field(number, value) for number, value in enumerate(values, 1))


class PprofFile:
    def __init__(self, *types):
        self.strings, self.locations, self.body = {"": 0}, {}, bytearray()
        for name in types or ["cpu/nanoseconds"]:
            self.add(1, message(*map(self.text, name.split("/"))))

    def text(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def add(self, number, value):
        self.body += field(number, self.text(value) if isinstance(value, str) else value)
        return self

    def location(self, name):
        """Its id is far from its place in the list, as the format allows."""
        if name not in self.locations:
            number = self.locations[name] = 1000 - 7 * len(self.locations)
            self.add(5, message(number, self.text(name), self.text(name)))
            self.add(4, message(number, 0, 0, message(number)))
        return self.locations[name]

    def sample(self, stack, *values, **labels):
        ids = [self.location(name) for name in reversed(stack.split(";")) if name]
        tags = [message(self.text(key), *([0, value] if isinstance(value, int)
                                          else [self.text(value)]))
                for key, value in labels.items()]
        return self.add(2, message(ids, list(values)) + b"".join(field(3, tag) for tag in tags))

    def __bytes__(self):
        return bytes(self.body) + b"".join(field(6, text.encode()) for text in self.strings)
