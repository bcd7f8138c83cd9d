"""A real S3 server of our own: SeaweedFS, on loopback."""

import json
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

KEY, SECRET, BUCKET = "test-key", "test-secret", "turing"


class Server:
    def __init__(self, port, process):
        self.url, self.process = f"http://127.0.0.1:{port}", process
        config = Config(retries={"total_max_attempts": 1}, proxies={}, read_timeout=20)
        login = {"aws_access_key_id": KEY, "aws_secret_access_key": SECRET}
        self.client = boto3.client("s3", "us-east-1", endpoint_url=self.url, config=config, **login)

    def environment(self):
        """The settings for an empty place in it."""
        return {
            "TURING_S3_BUCKET": f"{BUCKET}/{uuid.uuid4().hex}",
            "TURING_S3_URL": self.url,
            "TURING_S3_REGION": "us-east-1",
            "TURING_S3_ACCESS_KEY_ID": KEY,
            "TURING_S3_SECRET_ACCESS_KEY": SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def names(self, environment):
        prefix = environment["TURING_S3_BUCKET"].partition("/")[2] + "/"
        found = self.client.list_objects_v2(Bucket=BUCKET, Prefix=prefix).get("Contents", ())
        return sorted(each["Key"].removeprefix(prefix) for each in found)


@contextmanager
def seaweed():
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS's weed is not on PATH")
    parts = [
        f"{part}.port{kind}"
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    ]
    with ExitStack() as probes:
        sockets = {p: probes.enter_context(socket.create_server(("127.0.0.1", 0))) for p in parts}
        ports = {part: probe.getsockname()[1] for part, probe in sockets.items()}
    with tempfile.TemporaryDirectory(prefix="turing-s3-", dir="/tmp") as folder:
        user = {"name": "turing", "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
        identities = {"identities": [user | {"actions": ["Admin", "Read", "Write", "List"]}]}
        Path(folder, "s3.json").write_text(json.dumps(identities))
        command = [
            *("weed", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}"),
            *("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=256"),
            *("-volume.max=20", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock"),
            *("-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock"),
            *(f"-{part}={port}" for part, port in ports.items()),
        ]
        with (
            Path(folder, "log").open("w") as log,
            subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
        ):
            try:
                server = Server(ports["s3.port"], process)
                _wait_for(server, Path(log.name))
                yield server
            finally:
                process.kill()


def _wait_for(server, log):
    deadline, made = time.monotonic() + 120, False
    while True:
        try:
            made = made or server.client.create_bucket(Bucket=BUCKET)
            server.client.put_object(Bucket=BUCKET, Key="ready", Body=b"ready" * 1000)
            return
        except (BotoCoreError, ClientError):
            assert server.process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
