"""Each robot runs in a process of its own, and all that it reads and hears comes by UDP on loopback.

    muster export pretrained-radio --output policy.onnx
    python examples/radio_fleet.py SCENARIO policy.onnx plan.json

This process stands in for the world and the air. On real robots, `robot` would read sensors and broadcast.
"""

import json
import multiprocessing
import socket
import sys
from pathlib import Path

import muster

LARGEST_DATAGRAM = 65_507
PATIENCE = 120  # seconds; the first start may have to compile
# The first byte of a datagram says what follows.
RADIO, READING, TARGET, END = b"m", b"r", b"t", b"e"


def open_a_socket():
    link = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    link.bind(("127.0.0.1", 0))
    link.settimeout(PATIENCE)
    return link


def robot(scenario, name, policy, world):
    agent, link, heard = muster.Agent(scenario, name, policy), open_a_socket(), []
    link.connect(world)
    link.send(json.dumps([name, "torch" in sys.modules]).encode())
    while (datagram := link.recv(LARGEST_DATAGRAM)) != END:
        kind, body = datagram[:1], datagram[1:]
        if kind == RADIO:
            heard.append(body)
            continue
        move, heard = agent.step(json.loads(body), heard), []
        link.send(RADIO + (move.message or b""))
        link.send(TARGET + json.dumps(move.target).encode())


def main(scenario, policy, output):
    field, link = muster.RadioField(scenario), open_a_socket()
    for name in field.robots:
        arguments = scenario, name, policy, link.getsockname()
        multiprocessing.get_context("spawn").Process(target=robot, args=arguments, daemon=True).start()
    addresses, with_torch = {}, 0
    for _ in field.robots:
        greeting, address = link.recvfrom(LARGEST_DATAGRAM)
        name, has_torch = json.loads(greeting)
        addresses[name], with_torch = address, with_torch + has_torch
    while not field.is_over:
        for name in field.robots:
            for message in field.heard(name):
                link.sendto(RADIO + message, addresses[name])
            link.sendto(READING + field.reading(name).model_dump_json().encode(), addresses[name])
            answers = {datagram[:1]: datagram[1:] for datagram in (link.recv(LARGEST_DATAGRAM) for _ in range(2))}
            field.play(name, json.loads(answers[TARGET]), answers[RADIO])
    for address in addresses.values():
        link.sendto(END, address)
    Path(output).write_text(field.plan().model_dump_json(indent=1))
    print(f"{len(addresses)} processes, {with_torch} of them with torch: {field.step} steps, {field.bytes:,} bytes")


if __name__ == "__main__":
    main(*sys.argv[1:])
