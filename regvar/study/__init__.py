"""The blinded user study: design, assignment, storage and statistics. Imports neither torch nor gradio."""
