"""The Gradio app: its pages and its HTTP API."""

import os

# On a Space, torch would start a thread for each of the host's cores, not the few that are ours. It must not be
# imported before this.
if os.environ.get("SPACE_ID") and os.environ.get("CPU_CORES", "").isdecimal():
    os.environ.setdefault("OMP_NUM_THREADS", str(min(int(os.environ["CPU_CORES"]), 8)))
