"""One module for each group of commands. Each has a Typer `app` and imports the library lazily."""
