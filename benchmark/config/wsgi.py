from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from benchmark.config.startup import start
from benchmark.config.turns import TakingTurns
from benchmark.storage import warm_up

start()
application = TakingTurns(get_wsgi_application())
# Loaded now, so that neither the first visitor nor the first upload waits for them.
get_resolver().check()
warm_up()
if settings.BROKER_URL:
    import_module("benchmark.config.celery")
