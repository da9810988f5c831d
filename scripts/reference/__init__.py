"""The generators of docs/reference/. Each module turns one interface into one page."""
