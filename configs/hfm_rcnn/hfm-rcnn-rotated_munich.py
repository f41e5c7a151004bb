_base_ = "hfm-rcnn_munich.py"

__import__("mmaerial").require_mmrotate()

# Upright proposals, from which the second stage regresses oriented boxes.
_assigner = dict(ignore_wrt_candidates=False, iou_calculator=dict(calculator="mmrotate.RBbox2HBboxOverlaps2D"))
model = dict(
    data_preprocessor=dict(boxtype2tensor=False),
    rpn_head=dict(
        anchor_generator=dict(use_box_type=True),
        bbox_coder=dict(type="mmrotate.DeltaXYWHHBBoxCoder", use_box_type=True),
    ),
    roi_head=dict(
        bbox_head=dict(
            predict_box_type="rbox",
            reg_class_agnostic=True,
            bbox_coder=dict(
                type="mmrotate.DeltaXYWHTHBBoxCoder",
                angle_version="le90",
                norm_factor=2,
                edge_swap=True,
                target_stds=(0.1, 0.1, 0.2, 0.2, 0.1),
                use_box_type=True,
            ),
        )
    ),
    train_cfg=dict(
        rpn=dict(assigner=_assigner), rcnn=dict(assigner=_assigner, sampler=dict(add_gt_as_proposals=False))
    ),
    test_cfg=dict(rcnn=dict(nms=dict(type="nms_rotated", iou_threshold=0.1))),
)
train_dataloader = dict(
    dataset=dict(
        pipeline=[
            dict(type="LoadImageFromFile"),
            dict(type="LoadAnnotations", box_type="rbox"),
            dict(type="PackDetInputs"),
        ]
    )
)
