"""Training, honest scoring, saving and transfer of classifiers. Nothing here knows of the store."""
