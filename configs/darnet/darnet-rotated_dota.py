_base_ = "darnet_dota.py"

__import__("mmaerial").require_mmrotate()

model = dict(
    data_preprocessor=dict(type="DetDataPreprocessor", boxtype2tensor=False),
    bbox_head=dict(
        _delete_=True,
        type="mmrotate.RotatedRetinaHead",
        num_classes=1,
        in_channels=256,
        stacked_convs=1,
        anchor_generator=dict(
            type="mmrotate.FakeRotatedAnchorGenerator",
            angle_version="le90",
            strides=[8],
            scales=[2, 3, 5],
            ratios=[0.5, 1, 2],
        ),
        bbox_coder=dict(type="mmrotate.DeltaXYWHTRBBoxCoder", angle_version="le90", edge_swap=True, proj_xy=True),
        reg_decoded_bbox=True,
        loss_cls=dict(type="mmdet.FocalLoss", use_sigmoid=True),
        # A Gaussian loss, as the rotated IoU loss needs CUDA.
        loss_bbox=dict(type="mmrotate.GDLoss", loss_type="gwd", loss_weight=5.0),
    ),
    train_cfg=dict(
        assigner=dict(
            type="mmdet.MaxIoUAssigner",
            pos_iou_thr=0.5,
            neg_iou_thr=0.4,
            min_pos_iou=0.01,
            ignore_iof_thr=0.5,
            iou_calculator=dict(type="mmaerial.ChunkedOverlaps", calculator="mmrotate.FakeRBboxOverlaps2D"),
        ),
        sampler=dict(type="mmdet.PseudoSampler"),
        allowed_border=-1,
        pos_weight=-1,
    ),
    test_cfg=dict(nms_pre=100000, score_thr=0.05, nms=dict(type="nms_rotated", iou_threshold=0.1), max_per_img=100000),
)
train_dataloader = dict(
    dataset=dict(
        crop=dict(angles="any", mirror=True, near_object=0.7),
        pipeline=[
            dict(type="LoadImageFromFile"),
            dict(type="LoadAnnotations", box_type="rbox"),
            dict(type="mmaerial.ColourJitter"),
            dict(type="PackDetInputs"),
        ],
    )
)
