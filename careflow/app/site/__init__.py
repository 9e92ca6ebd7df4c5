"""The script that Streamlit runs. It has a folder of its own, which Streamlit puts on the import path."""
