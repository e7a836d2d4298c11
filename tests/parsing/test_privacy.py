import os
import re
import shutil
import subprocess
import sys

import pytest

WITHOUT_NETWORK = ["unshare", "--map-root-user", "--net"]
WRITE_SYSCALLS = r"O_WRONLY|O_RDWR|O_CREAT|\b(mkdir|rename|unlink|link|symlink|creat|mknod)(at|at2)?\("


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_parse_opens_no_socket_writes_no_file_and_starts_no_process(tmp_path):
    if subprocess.run([*WITHOUT_NETWORK, "true"]).returncode:
        pytest.skip("network namespaces are not allowed here")
    strace = ["strace", "-f", "-s0", "-o", tmp_path / "trace", "-e", "trace=%network,%file"]
    parse = [sys.executable, "-B", "-m", "deixis", "parse", "--resolve", "--threads=2", "wake me at 7am", "play jazz"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}  # omits ORT_DISABLE_TELEMETRY
    result = subprocess.run([*WITHOUT_NETWORK, *strace, *parse], env=environment, capture_output=True, check=True)
    assert b"CREATE_ALARM" in result.stdout
    calls = (tmp_path / "trace").read_text().splitlines()
    assert any("weights.bin" in call for call in calls)
    assert [call for call in calls if re.search(rf"\b(socket|connect|sendto|bind)\(|{WRITE_SYSCALLS}", call)] == []
    assert sum("execve(" in call for call in calls) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_parse_starts_no_thread():
    program = (
        "import os; from deixis import load; count_threads = lambda: len(os.listdir('/proc/self/task'));"
        "before = count_threads(); parser = load(); parser.parse('play jazz'); print(count_threads() - before)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.strip() == b"0"
