"""`python -m careflow`."""

from careflow.app.cli import main

main()
