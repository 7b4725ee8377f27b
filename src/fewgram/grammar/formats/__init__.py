"""A reader for each notation. All of them fill the same `Builder`."""
