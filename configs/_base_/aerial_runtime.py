default_scope = "mmdet"

default_hooks = dict(
    timer=dict(type="IterTimerHook"),
    logger=dict(type="LoggerHook", interval=100, log_metric_by_epoch=False),
    param_scheduler=dict(type="ParamSchedulerHook"),
    sampler_seed=dict(type="DistSamplerSeedHook"),
    checkpoint=dict(
        type="mmaerial.PlainCheckpointHook",
        by_epoch=False,
        interval=1000,
        max_keep_ckpts=2,
        save_best="auto",
        rule="greater",
    ),
    visualization=dict(type="mmaerial.TileVisualizationHook"),
)
env_cfg = dict(mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0), dist_cfg=dict(backend="nccl"))
visualizer = dict(type="DetLocalVisualizer", vis_backends=[dict(type="LocalVisBackend")], name="visualizer")
log_processor = dict(type="LogProcessor", window_size=100, by_epoch=False)
log_level = "INFO"
randomness = dict(seed=0, diff_rank_seed=True)
load_from = None
resume = False

val_cfg = dict(type="mmaerial.SceneValLoop")
test_cfg = dict(type="mmaerial.SceneTestLoop")
tta_model = dict(type="mmaerial.TurnsAndFlips")
model_wrapper_cfg = dict(type="mmaerial.AnyDeviceParallel")
