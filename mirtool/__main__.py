"""`python -m mirtool`."""

from mirtool.cli import start

if __name__ == "__main__":
    start()
