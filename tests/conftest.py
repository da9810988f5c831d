import signal

from hypothesis import settings

# A shell starts a background job with Ctrl-C ignored, and the tests' children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The same examples in every run, and no limit on their time.
settings.register_profile("repeatable", derandomize=True, deadline=None)
settings.load_profile("repeatable")
