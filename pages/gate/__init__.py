"""What a request passes before Streamlit sees it."""
