import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, health_url, log_path, **options):
    """Run a server, from when it is healthy until the block ends."""
    with log_path.open("wb") as log:
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, **options)
    try:
        for _ in range(6000):
            assert process.poll() is None, log_path.read_text()
            with suppress(OSError), urllib.request.urlopen(health_url, timeout=5):
                break
            time.sleep(0.03)
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        process.kill()
        process.wait()
