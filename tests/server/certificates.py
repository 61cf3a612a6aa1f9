"""Self-signed certificates for localhost."""

import subprocess


def make_certificate(folder, name, days=2):
    def openssl(arguments):
        subprocess.run(["openssl", *arguments.split()], cwd=folder, check=True, capture_output=True)

    openssl(f"req -new -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout {name}.key -out {name}.csr"
            " -subj /CN=localhost -addext subjectAltName=DNS:localhost")
    openssl(f"x509 -req -in {name}.csr -signkey {name}.key -copy_extensions copy -days {days} -out {name}.pem")
    return folder / f"{name}.pem", folder / f"{name}.key"
