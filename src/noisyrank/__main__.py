"""Run the command line as ``python -m noisyrank``."""

from noisyrank.cli.main import main

if __name__ == "__main__":
    main()
