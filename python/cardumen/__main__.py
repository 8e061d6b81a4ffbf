"""`python -m cardumen` is the program that comes with the package."""

import os
import sys
from importlib import metadata

if __name__ == "__main__":
    program = next(file for file in metadata.files("cardumen") or () if file.name == "cardumen")
    os.execv(str(program.locate()), ["cardumen", *sys.argv[1:]])
