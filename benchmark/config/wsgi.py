from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from benchmark.config.startup import start

start()
application = get_wsgi_application()
# Loads the views now, so that the first visitor does not wait for them.
get_resolver().check()
