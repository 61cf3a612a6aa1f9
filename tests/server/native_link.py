"""A client of the native protocol at any revision, packet by packet. It decodes only strings and unsigned numbers."""

import socket
import struct

from harness import PATIENCE, same

NEWEST = 54460
BLOCK_INFO = b"\1\0\2\xff\xff\xff\xff\0"
PACKETS = {0: "Hello", 1: "Data", 2: "Exception", 3: "Progress", 4: "Pong", 5: "EndOfStream", 6: "ProfileInfo",
           7: "Totals", 8: "Extremes", 11: "TableColumns", 14: "ProfileEvents"}
WIDTHS = {"UInt8": 1, "Enum8": 1, "DateTime": 4, "UInt64": 8, "Int64": 8}


def number(n):
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + number(n >> 7)


def texts(*words):
    return b"".join(number(len(word.encode())) + word.encode() for word in words)


class Link:
    def __init__(self, server, offer=NEWEST, database="", user="", password=""):
        self.socket = socket.create_connection(("127.0.0.1", server.tcp_port), PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.file = self.socket.makefile("rb")
        self.revision = min(offer, NEWEST)
        self.send(b"\0" + texts("test") + b"\1\1" + number(offer) + texts(database, user, password))
        self.greeting = self.packet()
        if self.greeting[0] == "Hello":
            self.send(self.since(54458, texts("")))

    def close(self):
        self.file.close()
        self.socket.close()

    def since(self, revision, data):
        return data if self.revision >= revision else b""

    def send(self, data):
        self.socket.sendall(data)

    def block(self, table="", **columns):
        data = b"\2" + texts(table) + BLOCK_INFO + number(len(columns)) + number(len(next(iter(columns.values()), [])))
        for name, values in columns.items():
            data += texts(name, "UInt64") + self.since(54454, b"\0") + struct.pack(f"<{len(values)}Q", *values)
        return data

    def pairs(self, values, flags):
        if self.revision < 54429:
            return b"".join(texts(name) + number(value) for name, value in values.items()) + b"\0"
        return b"".join(texts(name) + flags + texts(str(value)) for name, value in values.items()) + b"\0"

    def query(self, sql, query_id="", parameters=None, tables=b"", **settings):
        since = self.since
        who = b"\1" + texts("", "", "127.0.0.1:0") + since(54449, bytes(8)) + b"\1" + texts("me", "host", "test")
        who += b"\1\1" + number(self.revision) + since(54060, texts("")) + since(54448, b"\0") + since(54401, b"\0")
        who += since(54442, b"\1" + bytes(24) + texts("state") + b"\0") + since(54453, bytes(3))
        return (b"\1" + texts(query_id) + since(54032, who) + self.pairs(settings, b"\1") + since(54441, texts(""))
                + b"\2\0" + texts(sql) + since(54459, self.pairs(parameters or {}, b"\2")) + tables + self.block())

    def take(self, size):
        data = self.file.read(size)
        assert len(data) == size, "the server closed the connection"
        return data

    def take_number(self):
        byte = self.take(1)[0]
        return byte if byte < 128 else byte - 128 | self.take_number() << 7

    def take_text(self):
        return self.take(self.take_number()).decode()

    def take_block(self):
        same((self.take_text(), self.take(8)), ("", BLOCK_INFO))
        width, rows, columns = self.take_number(), self.take_number(), {}
        for _ in range(width):
            name, kind = self.take_text(), self.take_text().split("(")[0]
            same(self.take(self.revision >= 54454), self.since(54454, b"\0"))
            columns[name] = [self.take_text() if kind == "String" else int.from_bytes(self.take(WIDTHS[kind]), "little")
                             for _ in range(rows)]
        return columns

    def packet(self):
        name = PACKETS[self.take_number()]
        if name == "Hello":
            head = [self.take_text(), *(self.take_number() for _ in range(3))]
            head += [self.take_text() for revision in (54058, 54372) if self.revision >= revision]
            return name, head + [self.take_number() for _ in range(self.revision >= 54401)]
        if name == "Exception":
            code, kind, message, _, _ = self.take(4), self.take_text(), self.take_text(), self.take_text(), self.take(1)
            assert message.startswith(f"{kind}: "), message
            return name, int.from_bytes(code, "little")
        if name in ("Progress", "ProfileInfo"):
            count = 6 if name == "ProfileInfo" else 3 + 2 * (self.revision >= 54420) + (self.revision >= 54460)
            return name, [self.take_number() for _ in range(count)]
        if name == "TableColumns":
            return name, self.take_text() + self.take_text()
        return name, None if name in ("Pong", "EndOfStream") else self.take_block()

    def until(self, last="EndOfStream"):
        packets = [self.packet()]
        while packets[-1][0] not in (last, "EndOfStream", "Exception"):
            packets.append(self.packet())
        assert packets[-1][0] == last, f"expected {last}, got {packets[-1]}"
        return packets

    def ask(self, *query, **more):
        self.send(self.query(*query, **more))
        blocks = [value for name, value in self.until() if name == "Data" and value]
        assert not blocks or not any(blocks[0].values()), "the first block must be a header without rows"
        return [row for block in blocks for row in zip(*block.values())]

    def begin_insert(self, *query, **more):
        self.send(self.query(*query, **more))
        return dict(self.until("Data"))

    def error(self):
        return self.until("Exception")[-1][1]

    def has_closed(self):
        return self.file.read(1) == b""
