"""librdkafka's own mock cluster, on loopback ports and in this process's threads, with a producer for it.

It speaks Kafka's protocol, groups included. A partition keeps only its last 5 MB.
"""

import ctypes
from ctypes import c_char_p, c_int, c_int16, c_int64, c_size_t, c_void_p
from typing import Any, Iterable

OFFSET_COMMIT_REQUEST = 8
GROUP_AUTHORIZATION_FAILED = 30
END, TOPIC, PARTITION, VALUE, KEY, FLAGS, TIMESTAMP, HEADER = 0, 1, 3, 4, 5, 7, 8, 9
COPY_AND_WAIT = 6


class MockKafka:
    """Raises OSError if the library is not installed."""

    def __init__(self, brokers: int = 1):
        self.library = ctypes.CDLL("librdkafka.so.1")
        self.host = self._open_client({})
        self.cluster = c_void_p(self._call("mock_cluster_new", self.host, brokers, result=c_void_p))
        self.brokers: str = self._call("mock_cluster_bootstraps", self.cluster, result=c_char_p).decode()
        self.producer = self._open_client({"bootstrap.servers": self.brokers, "socket.nagle.disable": "true",
                                           "reconnect.backoff.max.ms": "100"})

    def _call(self, name: str, *arguments: object, result: Any = c_int) -> Any:
        function = getattr(self.library, f"rd_kafka_{name}")
        function.restype = result
        return function(*arguments)

    def _check(self, name: str, *arguments: object) -> None:
        if error := self._call(name, *arguments):
            raise RuntimeError(f"{name}: {self._call('err2str', error, result=c_char_p)}")

    def _open_client(self, properties: dict[str, str]) -> c_void_p:
        configuration = c_void_p(self._call("conf_new", result=c_void_p))
        for name, value in {"log_level": "0", **properties}.items():
            self._check("conf_set", configuration, name.encode(), value.encode(), None, c_size_t(0))
        return c_void_p(self._call("new", 0, configuration, None, c_size_t(0), result=c_void_p))

    def __enter__(self) -> "MockKafka":
        return self

    def __exit__(self, *_: object) -> None:
        self._call("destroy", self.producer)
        self._call("mock_cluster_destroy", self.cluster)
        self._call("destroy", self.host)

    def create_topic(self, topic: str, partitions: int = 1, leader: int | None = None) -> None:
        self._check("mock_topic_create", self.cluster, topic.encode(), partitions, 1)
        for partition in range(partitions if leader else 0):
            self._check("mock_partition_set_leader", self.cluster, topic.encode(), partition, leader)

    def send(self, topic: str, texts: Iterable[bytes | None], partition: int = 0, key: bytes = b"",
             timestamp_ms: int = 0, headers: Iterable[tuple[bytes, bytes]] = ()) -> None:
        """None is a tombstone."""
        rest: list[object] = [TOPIC, topic.encode(), PARTITION, partition, FLAGS, COPY_AND_WAIT,
                              KEY, key, c_size_t(len(key)), TIMESTAMP, c_int64(timestamp_ms)]
        for name, value in headers:
            rest += [HEADER, name, value, c_size_t(len(value))]
        for text in texts:
            self._check("producev", self.producer, VALUE, text, c_size_t(len(text or b"")), *rest, END)
        self._check("flush", self.producer, 60000)

    def set_up(self, is_up: bool, broker: int = 1) -> None:
        """A broker that goes down cuts its connections."""
        self._check("mock_broker_set_up" if is_up else "mock_broker_set_down", self.cluster, broker)

    def refuse_offset_commits(self, count: int) -> None:
        self._call("mock_clear_request_errors", self.cluster, c_int16(OFFSET_COMMIT_REQUEST))
        errors = (c_int * count)(*[GROUP_AUTHORIZATION_FAILED] * count)
        self._call("mock_push_request_errors_array", self.cluster, c_int16(OFFSET_COMMIT_REQUEST), c_size_t(count),
                   errors)
