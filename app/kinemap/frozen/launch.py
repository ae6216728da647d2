"""Where the frozen program starts, and each of a cohort's worker processes too."""

import multiprocessing
import os
import sys
from pathlib import Path

from kinemap.cli import main
from kinemap.frozen.processor import choose_processor_in_time

# As Debian and Red Hat name it.
_SYSTEM_CERTIFICATES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")


def launch() -> int:
    # The bundled OpenSSL would look for both in the folder where the bundle was built.
    os.environ.setdefault("OPENSSL_CONF", os.devnull)
    if sys.platform == "linux":
        found = (path for path in _SYSTEM_CERTIFICATES if Path(path).exists())
        os.environ.setdefault("SSL_CERT_FILE", next(found, os.devnull))
        os.environ.setdefault("SSL_CERT_DIR", "/etc/ssl/certs")
    choose_processor_in_time()
    multiprocessing.freeze_support()
    return main()


if __name__ == "__main__":
    sys.exit(launch())
