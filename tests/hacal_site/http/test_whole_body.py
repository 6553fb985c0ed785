import json
import socket

import requests

from tests.hacal_site.backup.test_backup import run
from tests.support.processes import HACAL, Process, environment, free_port

FILL = """
from rest_framework.authtoken.models import Token
from tests.support.factories import make_member, make_study
print(Token.objects.create(user=make_member(make_study(slug="pilot", arms=()))).key)
"""
TABLE = "participant,label,response_1,advice,response_2\nann,1,0.2,0.7,0.4\n"


def test_the_real_server_takes_no_body_that_is_cut_short_or_comes_in_chunks(tmp_path):
    env, port = environment(tmp_path), free_port()
    study, token = f"http://127.0.0.1:{port}/api/v1/studies/pilot/", {"Authorization": f"Token {run(FILL, env)}"}
    form = {"file": ("trials.csv", TABLE), "scale": (None, "probability")}
    upload = requests.Request("POST", study + "trials/", token | {"Host": "localhost"}, files=form).prepare()
    head = "".join(f"{name}: {value}\r\n" for name, value in upload.headers.items())
    up_to_the_scale = upload.body[: upload.body.index(b'Content-Disposition: form-data; name="scale"')]

    with Process([*HACAL, "web", "--port", port, "--threads=1"], port, env=env):
        chunks = iter([json.dumps({"settings": {"seed": 7}}).encode()])
        chunked = requests.post(study + "jobs/", chunks, headers=token | {"Content-Type": "application/json"})
        with socket.create_connection(("127.0.0.1", port)) as connection:
            connection.sendall(f"POST {upload.path_url} HTTP/1.1\r\n{head}\r\n".encode() + up_to_the_scale)
            connection.shutdown(socket.SHUT_WR)
            connection.recv(1000)
        whole = requests.Session().send(upload)

    assert "Content-Length" in chunked.json()["detail"]
    assert whole.json() == {"received": 1, "added": 1, "skipped": 0}
