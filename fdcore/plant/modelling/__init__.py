"""Models in a workspace: what they learn from, their versions, which are active, and what they answer."""
