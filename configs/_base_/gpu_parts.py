# Parts for the configs that need a GPU and 16 cores to feed it.
gpu_loader = dict(num_workers=14, persistent_workers=True, pin_memory=True, collate_fn=dict(type="mmaerial.join_crops"))
