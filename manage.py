#!/usr/bin/env python
from hotel.cli import main

if __name__ == "__main__":
    main()
