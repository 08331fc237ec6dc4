"""`python -m resonance_worker` is the `resonance` command."""

from resonance_worker.cli import main

if __name__ == "__main__":
    main()
