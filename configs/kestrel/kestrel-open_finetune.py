# As kestrel_finetune.py, from the weights that were trained on openly licensed data alone.
_base_ = "kestrel_finetune.py"

load_from = str(__import__("mmaerial").WEIGHTS_ROOT / "kestrel-open.pth")
weights_terms = "any use, with credit (CC BY-SA)"
