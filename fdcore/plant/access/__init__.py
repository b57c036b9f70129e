"""Who may use a served plant, and what each role may do."""
