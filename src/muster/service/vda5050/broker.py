"""The connection to an MQTT broker, which reconnects by itself."""

import os
import socket
import ssl
import threading
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from muster.files.errors import InputError
from muster.progress import notice
from muster.service.vda5050.messages import Address
from muster.service.vda5050.orders import fresh_id

PORTS = {"mqtt": 1883, "mqtts": 8883}
INTERFACES = ("uagv", "vda5050")
STATE, CONNECTION = "state", "connection"
KEEP_ALIVE, SECONDS_TO_CONNECT = 5, 5.0
USER, PASSWORD = "MUSTER_BROKER_USER", "MUSTER_BROKER_PASSWORD"
AUTHORITY, CERTIFICATE, KEY = "MUSTER_BROKER_CA", "MUSTER_BROKER_CERT", "MUSTER_BROKER_KEY"


class Message(NamedTuple):
    address: Address
    topic: str
    body: bytes
    is_retained: bool = False


class Broker:
    def __init__(self, url: str, interface: str | None) -> None:
        self.host, self.port, is_secure, user = _parts_of(url)
        self.name = f"{self.host}:{self.port}"
        self.trouble = "has not answered yet"
        self.on_message: Callable[[Message], None] = lambda _: None
        self._interfaces = [interface] if interface else INTERFACES
        self._has_answered, self._is_refused = threading.Event(), False
        self._client = client = mqtt.Client(CallbackAPIVersion.VERSION2, f"muster-{fresh_id()}")
        client.on_connect, client.on_disconnect, client.on_message = self._connected, self._lost, self._received
        client.on_subscribe = self._subscribed
        client.on_socket_open = _send_without_delay
        client.reconnect_delay_set(1, 1)
        if user := user or os.environ.get(USER, ""):
            client.username_pw_set(user, os.environ.get(PASSWORD))
        elif os.environ.get(PASSWORD):
            raise InputError(f"{PASSWORD} is set, but there is no user; set {USER} too")
        if is_secure:
            client.tls_set_context(_tls_context())

    def connect(self) -> None:
        """Connects, and raises only for what waiting would not cure. A broker that is down may start later."""
        try:
            self._client.connect(self.host, self.port, KEEP_ALIVE)
        except (ssl.SSLError, socket.gaierror, UnicodeError) as error:
            advice = f"; if your own authority signed its certificate, name that file in {AUTHORITY}"
            hint = advice if isinstance(error, ssl.SSLCertVerificationError) else ""
            raise InputError(f"cannot connect to the broker at {self.name}: {error}{hint}") from None
        except OSError as error:
            self.trouble = f"cannot be reached ({error.strerror or error})"
            self._has_answered.set()
        self._client.loop_start()
        self._has_answered.wait(SECONDS_TO_CONNECT)
        if self._is_refused:
            raise InputError(f"the broker at {self.name} {self.trouble}; check {USER} and {PASSWORD}")
        if self.trouble:
            notice(f"The broker at {self.name} {self.trouble}. Muster goes on trying.")

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, message: Message) -> None:
        self._client.publish("/".join((*message.address, message.topic)), message.body)

    def _connected(self, client: mqtt.Client, _: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self._refuse(f"refuses Muster ({reason})")
        else:
            levels = ((STATE, 0), (CONNECTION, 1))
            client.subscribe([(f"{each}/+/+/+/{topic}", qos) for each in self._interfaces for topic, qos in levels])

    def _subscribed(self, client: mqtt.Client, _: Any, number: int, reasons: list[Any], properties: Any) -> None:
        if all(reason.is_failure for reason in reasons):
            self._refuse("does not let Muster read the robots' topics")
        else:
            self.trouble, self._is_refused = "", False
            self._has_answered.set()

    def _refuse(self, trouble: str) -> None:
        self.trouble, self._is_refused = trouble, True
        self._has_answered.set()

    def _lost(self, *_: Any) -> None:
        self.trouble = self.trouble or "has been lost"

    def _received(self, client: mqtt.Client, _: Any, message: mqtt.MQTTMessage) -> None:
        *levels, topic = message.topic.split("/")
        self.on_message(Message(Address(*levels), topic, bytes(message.payload), message.retain))


def _send_without_delay(client: mqtt.Client, _: Any, opened: Any) -> None:
    opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _parts_of(url: str) -> tuple[str, int, bool, str]:
    """Returns the host, the port, whether it is secure, and the user.

    No error quotes the URL, which may hold secrets.
    """
    expected = "expected an address such as mqtt://127.0.0.1:1883 or mqtts://broker.example.org"
    try:
        parts = urlsplit(url.strip())
        port = parts.port
    except ValueError:
        raise InputError(f"broker: {expected}") from None
    if parts.password is not None:
        raise InputError(f"broker: others can read a password on a command line; put it in {PASSWORD}")
    if parts.scheme not in PORTS or not parts.hostname or parts.path.strip("/") or parts.query or port == 0:
        raise InputError(f"broker: {expected}")
    return parts.hostname, port or PORTS[parts.scheme], parts.scheme == "mqtts", unquote(parts.username or "")


def _tls_context() -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=os.environ.get(AUTHORITY) or None)
        if certificate := os.environ.get(CERTIFICATE):
            context.load_cert_chain(certificate, os.environ.get(KEY) or None)
    except OSError as error:
        raise InputError(f"cannot read a file of {AUTHORITY}, {CERTIFICATE} or {KEY}: {error}") from None
    return context
