"""Telling users what concerns them: on the site, and by mail where the server sends any."""
