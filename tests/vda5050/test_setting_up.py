"""What `--broker` refuses, its passwords and certificates, and the scenario's part."""

import json
import shutil
import subprocess

import pytest
from broker_rig import MOSQUITTO, Mosquitto
from plants import corridor, day_of

import muster
from muster.service.vda5050.broker import Broker
from muster.service.vda5050.site import Site

DAY = day_of(corridor(3), ["n0"], [{"position": "n2"}])
NOWHERE = "mqtt://127.0.0.1:1"


@pytest.mark.parametrize(
    ("changes", "url", "words"),
    [
        ({}, "127.0.0.1:1883", "expected an address such as"),
        ({}, "mqtt://127.0.0.1:port", "expected an address such as"),
        ({}, "mqtt://me:hunter2@127.0.0.1", "MUSTER_BROKER_PASSWORD"),
        ({"following": True}, NOWHERE, "`following`"),
        ({"vda5050": {"version": 1.1}}, NOWHERE, "accepted: 2.0.0, 2.1.0, 3.0.0"),
        ({"robots": [{"name": "a/b", "position": "n0", "speed": 1}]}, NOWHERE, "cannot be a serial number"),
        ({"layout": None, "robots": [{"name": "a", "position": [0, 0], "speed": 1}], "tasks": []}, NOWHERE, "`layout`"),
    ],
)
def test_what_cannot_be_driven_is_refused(cli, tmp_path, changes, url, words):
    (tmp_path / "day.json").write_text(json.dumps(DAY | changes))
    status, said = cli("serve", tmp_path / "day.json", "--broker", url, "--port", 0)
    assert status == 2 and words in said and "hunter2" not in said
    assert not (tmp_path / "journals").exists()


def connected(url):
    broker = Broker(url, None)
    try:
        broker.connect()
        return not broker.trouble
    finally:
        broker.close()


@pytest.mark.skipif(not (MOSQUITTO and shutil.which("openssl")), reason="needs mosquitto and openssl")
def test_a_password_comes_from_the_environment_and_certificates_are_checked(tmp_path, monkeypatch):
    key, certificate, passwords = (tmp_path / name for name in ("key.pem", "certificate.pem", "passwords"))
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "desk", "secret"], check=True)
    with Mosquitto(tmp_path, f"certfile {certificate}", f"keyfile {key}", f"password_file {passwords}") as broker:
        url = f"mqtts://desk@127.0.0.1:{broker.port}"
        with pytest.raises(muster.InputError, match="certificate verify failed"):
            connected(url)
        monkeypatch.setenv("MUSTER_BROKER_CA", str(certificate))
        with pytest.raises(muster.InputError, match="refuses Muster"):
            connected(url)
        monkeypatch.setenv("MUSTER_BROKER_PASSWORD", "secret")
        assert connected(url)
        with pytest.raises(muster.InputError, match="mismatch"):
            connected(url.replace("127.0.0.1", "localhost"))


def test_the_wire_has_metres_and_seconds():
    layout = {"nodes": {"a": [0, 0], "b": [0.5, 0]}, "lanes": [{"from": "a", "to": "b", "speed_limit": 0.06}]}
    day = muster.load_scenario(day_of(layout, ["a"], [{"position": "b"}]) | {"distance_unit": "km", "time_unit": "min"})
    site = Site(day)
    assert site.points["b"] == (500, 0)
    assert site.edge(day.robots[0], "b", "a") == ("b-a", pytest.approx(1.0))
    assert site.action_for(day.tasks[0]).parameters == {"duration": 60}


def test_a_column_called_action_is_a_note_unless_there_is_a_layout(tmp_path):
    (tmp_path / "jobs.csv").write_text("name,position,duration,Action\na,n2,1,lift\n")
    on_lanes = DAY | {"tasks": str(tmp_path / "jobs.csv")}
    assert muster.load_scenario(on_lanes).tasks[0].action.type == "lift"
    [task] = muster.load_scenario(on_lanes | {"layout": None, "places": DAY["layout"]["nodes"]}).tasks
    assert task.action is None and "lift" in task.note
