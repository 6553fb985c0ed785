"""The Compose file's commands, variables and health checks, and its Caddyfile, as plain processes on loopback."""

import json
import re
import secrets
import subprocess
from contextlib import ExitStack

import pytest
import requests

from tests.support.compose import DOCKER, compose_services, on_loopback
from tests.support.processes import Process, environment, free_port, hacal, postgres, redis, wait_for

PROLIFIC_ID = "5f3a9c1e7b2d4f6a8c0e1b3d"
SECRETS = {"HACAL_SECRET_KEY": secrets.token_hex(32), "POSTGRES_PASSWORD": secrets.token_hex(32)}
FILL = """
from rest_framework.authtoken.models import Token
from tests.support.factories import make_member, make_study
user = make_member(make_study(slug="pilot", items=2))
print(user.username, Token.objects.create(user=user).key)
"""


def test_the_compose_file_s_settings_pass_the_deployment_check(tmp_path):
    variables = compose_services(HACAL_DOMAIN="study.example.org", **SECRETS)["web"]["environment"]

    done = hacal("check", "--deploy", "--fail-level=WARNING", env=environment(tmp_path, **variables))

    assert "no issues (0 silenced)" in done.stdout


def test_one_service_builds_the_image_and_the_others_wait_for_it():
    services = compose_services(HACAL_DOMAIN="study.example.org", **SECRETS)
    users = {name: service for name, service in services.items() if service["image"] == "hacal"}

    assert [name for name, service in users.items() if "build" in service] == ["migrate"]
    assert all("migrate" in users[name]["depends_on"] for name in ("web", "worker", "scheduler"))


def caddy(folder, port, web_port, **popen):
    """The Caddyfile as it is, but on loopback alone, and with a certificate authority that nothing else trusts."""
    env = environment(folder, HACAL_DOMAIN=f"localhost:{port}", HACAL_WEB_ADDRESSES=f"127.0.0.1:{web_port}")
    env |= {"XDG_DATA_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    config = json.loads(subprocess.check_output(["caddy", "adapt", "--config", DOCKER / "Caddyfile"], env=env))
    [server] = config["apps"]["http"]["servers"].values()
    server |= {"listen": [f"127.0.0.1:{port}"], "automatic_https": {"disable_redirects": True}}
    config["apps"]["pki"] = {"certificate_authorities": {"local": {"install_trust": False}}}
    (folder / "caddy.json").write_text(json.dumps(config))
    return Process(["caddy", "run", "--config", folder / "caddy.json"], port, env=env, **popen)


@pytest.mark.slow
def test_the_stack_serves_staff_programs_and_participants_over_tls_and_logs_no_secret(tmp_path):
    port, web_port, log = free_port(), free_port(), tmp_path / "log"
    with ExitStack() as stack:
        database, broker = stack.enter_context(postgres()), stack.enter_context(redis())
        servers = {"DATABASE_URL": database.url, "CELERY_BROKER_URL": broker.url}
        services = compose_services(HACAL_DOMAIN=f"localhost:{port}", **SECRETS, **servers)
        env = environment(tmp_path, **services["web"]["environment"])
        output = dict.fromkeys(("stdout", "stderr"), stack.enter_context(log.open("a")))

        def healthy(name):
            check = on_loopback(services[name]["healthcheck"]["test"], web_port)
            return subprocess.run(check, env=env, capture_output=True).returncode == 0

        subprocess.run(on_loopback(services["migrate"]["command"], web_port), env=env, check=True, **output)
        username, token = hacal("shell", "--no-imports", "--command", FILL, env=env).stdout.split()
        assert not healthy("web") and not healthy("worker")
        running = {
            name: stack.enter_context(Process(on_loopback(services[name]["command"], web_port), env=env, **output))
            for name in ("web", "worker", "scheduler")
        }
        stack.enter_context(caddy(tmp_path, port, web_port, **output))
        wait_for(lambda: healthy("web") and list(tmp_path.glob("caddy/certificates/*/localhost/*.crt")))
        site, visitor = f"https://localhost:{port}", stack.enter_context(requests.Session())
        visitor.trust_env, visitor.verify = False, str(tmp_path / "caddy/pki/authorities/local/root.crt")

        form = visitor.get(f"{site}/admin/login/")
        csrf = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form.text)[1]
        login = {"username": username, "password": "password", "csrfmiddlewaretoken": csrf, "next": "/admin/system/"}
        system = visitor.post(form.url, login, headers={"Origin": site, "X-Forwarded-For": "192.0.2.1"})
        assert "your address as 127.0.0.1" in system.text and all(cookie.secure for cookie in visitor.cookies)
        assert system.headers["Referrer-Policy"] == "strict-origin" and "Strict-Transport-Security" in system.headers
        assert visitor.get(f"{site}/static/admin/css/base.css").headers["Content-Encoding"] == "gzip"

        jobs, authorised = f"{site}/api/v1/studies/pilot/jobs/", {"Authorization": f"Token {token}"}
        job = visitor.post(jobs, headers=authorised).json()["id"]
        wait_for(lambda: visitor.get(f"{jobs}{job}/", headers=authorised).json()["finished_at"], 120)
        wait_for(lambda: healthy("worker"))

        ids = dict.fromkeys(("PROLIFIC_PID", "STUDY_ID", "SESSION_ID"), PROLIFIC_ID)
        private_link = visitor.get(f"{site}/s/pilot/", params=ids).url
        assert "/s/p/" in private_link
        database.stop()
        assert visitor.get(private_link).status_code == visitor.get(f"{site}/healthz").status_code == 503
        assert visitor.get(f"{site}/admin/", params={"q": PROLIFIC_ID}).status_code == 500
        database.start()
        assert {visitor.get(private_link).status_code for _ in range(20)} == {200}
        running["web"].kill()
        with Process(running["web"].command, web_port, env=env | {"HACAL_PROXIES": "2"}, **output):
            system = visitor.get(f"{site}/admin/system/", headers={"X-Forwarded-For": "192.0.2.1, 192.0.2.2"})
            assert "your address as 192.0.2.2" in system.text
        assert visitor.get(private_link, params=ids, headers=authorised | {"Referer": private_link}).status_code == 502

    logged = log.read_text()
    assert '"status":502' in logged and "500 for GET" in logged
    for secret in (PROLIFIC_ID, private_link.split("/")[-2], token):
        assert secret not in logged
