"""litellm, set up to stay offline and quiet. It takes seconds to import, so import this late."""

import gc
import logging
import os
import warnings

# At import, litellm would fetch prices, and read a .env file that could redirect requests after the hosts were named.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")

_collects = gc.isenabled()
gc.disable()  # a fifth of the import's time would go to looking for garbage
try:
    import litellm as litellm
finally:
    if _collects:
        gc.enable()

gc.freeze()  # every full collection would otherwise walk all that litellm loaded: a tenth of a build's CPU time
litellm.suppress_debug_info = True
logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
# It prepares each call on a worker thread, and one that is cancelled meanwhile, as by Ctrl-C, is left unstarted.
warnings.filterwarnings("ignore", r"coroutine '\w+\.(acompletion|async_completion)' was never awaited")
