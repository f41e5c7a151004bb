"""Train a model: MMDetection's own script, so every option of it works. `mim train mmaerial` runs this."""

from mmaerial.workflows.stock_tools import run_stock_tool

if __name__ == "__main__":
    run_stock_tool("train")
