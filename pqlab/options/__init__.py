"""Each option of a command and of its Python function, declared once.

A command's options are the fields of a dataclass. `declaration.takes` makes them a function's
parameters, and `pqlab.commands.declared.with_options` a command's. These modules load whenever the
command line starts, so they import nothing slow.
"""
