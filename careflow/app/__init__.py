"""The command line, the Streamlit pages and their charts."""
