"""The Gradio app: its pages and its HTTP API."""
