import os
from pathlib import Path

os.environ["CARDUMEN_CACHE"] = str(Path(__file__).parents[2] / ".cache" / "kernels")
os.environ["MPLBACKEND"] = "Agg"
