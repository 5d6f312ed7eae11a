"""The site's own server and middleware, with one more view that does nothing."""

from django.http import HttpResponse
from django.urls import get_resolver, path

from benchmark.config.wsgi import application

__all__ = ["application"]
get_resolver().url_patterns.insert(0, path("empty", lambda request: HttpResponse()))
