_base_ = [
    "../_base_/models/darnet_model.py",
    "../_base_/datasets/dota_vehicles.py",
    "../_base_/schedules/cpu_steps.py",
    "../_base_/aerial_runtime.py",
]

train_dataloader = dict(dataset=dict(crop=dict(size=128, zoom=(0.8, 1.25)), revisit=0.15))
custom_hooks = [dict(type="mmaerial.FalseAlarmHook")]
