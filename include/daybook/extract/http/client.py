"""Asks an API for one page. Retries, rate limits and logins are those of dlt's REST client.

dlt takes a second to import, so it is only imported once an API is read.
"""

import logging
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote, urlsplit

from daybook.core import extras, relay
from daybook.core.errors import Blocked, NotYet
from daybook.core.site import Site
from daybook.core.sources import HttpSource

WORTH_A_RETRY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class Client:
    """One API, with its login."""

    def __init__(self, site: Site, source: HttpSource) -> None:
        extras.require("api")
        from dlt.sources.helpers.rest_client import RESTClient

        relay.reach(source.url)
        relay.reach(source.token_url or "")
        # dlt logs whole pages.
        logging.getLogger("dlt").disabled = True
        self.source = source
        self._login = _login(site, source)
        self._client = RESTClient(source.url, auth=self._login)
        self._send = self._client.session.send
        self._client.session.send = self._send_to_this_api

    def get(self, request: Any, asked: str) -> Any:
        """`asked` is for messages. None of them quotes an answer, which may hold personal fields."""
        import requests

        # dlt would take a link of another scheme for a path.
        if urlsplit(request.url).netloc:
            self._require_this_api(request.url)
        try:
            response = self._client.get(request.url, request.params, json=request.json)
            # A token may end before its time.
            if response.status_code == HTTPStatus.UNAUTHORIZED and self.source.auth == "oauth2":
                self._login.obtain_token()
                response = self._client.get(request.url, request.params, json=request.json)
            response.raise_for_status()
        except requests.HTTPError as error:
            status = error.response.status_code
            who = f"The token_url of {self.source.name}" if error.response.request.method == "POST" else asked
            if status in WORTH_A_RETRY or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise NotYet(f"{who} keeps answering {status}.") from None
            raise Blocked(
                f"{who} answered {status}. Check {self.source.file} and the Connection {self.source.connection}."
            ) from None
        return response

    def _send_to_this_api(self, prepared: Any, **options: Any) -> Any:
        self._require_this_api(prepared.url)
        return self._send(prepared, **options)

    def _require_this_api(self, url: str) -> None:
        """A next-page link or a redirect would otherwise carry the secret to any host that it names."""
        asked = urlsplit(url)
        own = urlsplit(self.source.url)
        if (asked.scheme, asked.netloc) != (own.scheme, own.netloc):
            raise Blocked(f"{self.source.name} pointed to {asked.hostname}, which is not its `url`.")


def _login(site: Site, source: HttpSource) -> Any:
    from dlt.sources.helpers.rest_client import auth

    if not source.auth:
        return None
    secret = site.secret_of(source.connection)
    user = unquote(urlsplit(site.url_of(source.connection)).username or "")
    if source.auth == "bearer":
        return auth.BearerTokenAuth(secret)
    if source.auth == "api_key":
        return auth.APIKeyAuth(source.api_key_header, secret)
    if source.auth == "oauth2":
        return auth.OAuth2ClientCredentials(
            access_token_url=source.token_url,
            client_id=user,
            client_secret=secret,
            access_token_request_data=dict(source.token_params),
        )
    return auth.HttpBasicAuth(user, secret)
