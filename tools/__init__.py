"""Developer tools. They are not shipped."""
