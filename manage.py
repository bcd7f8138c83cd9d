#!/usr/bin/env python
from turing.cli import main

if __name__ == "__main__":
    main()
