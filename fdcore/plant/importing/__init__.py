"""Getting recordings and machine lists into a workspace: previews, the import itself, its log and watched folders."""
