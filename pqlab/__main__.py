"""`python -m pqlab`."""

from pqlab.cli import main

main()
