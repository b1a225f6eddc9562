"""Loads the certificate of the HTTPS listener."""

import ssl

from gaitgate.edges.web.settings import HttpsSettings
from gaitgate.errors import GaitgateError


def tls_context(settings: HttpsSettings) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # An empty password, or OpenSSL would wait for someone to type one.
        context.load_cert_chain(settings.certificate, settings.key_file, password="")
    except OSError as error:
        raise GaitgateError(
            f"web.https: cannot use {settings.certificate} with {settings.key_file}; both must "
            f"be readable PEM files that belong together, without a passphrase: {error.strerror}"
        ) from error
    return context
