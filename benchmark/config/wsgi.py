import multiprocessing
import os
import threading
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from benchmark.config.connection_pool import PoolingHandler
from benchmark.config.startup import start
from benchmark.storage.files import warm_up


def _end_with_the_parent() -> None:
    """Left alone, this process would keep the port from the next server."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


threading.Thread(target=_end_with_the_parent, daemon=True).start()
start()
application = PoolingHandler(get_wsgi_application())
# Loaded now, so that neither the first visitor nor the first upload waits for them.
get_resolver().check()
warm_up()
if settings.BROKER_URL:
    import_module("benchmark.config.celery")
