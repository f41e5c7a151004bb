Collections:
  - Name: HFM Faster R-CNN
    README: configs/hfm_rcnn/README.md
    Paper:
      Title: "Vehicle Detection in Aerial Images Based on Hyper Feature Map in Deep Convolutional Network"
      URL: https://doi.org/10.3837/tiis.2019.04.014
Models:
  - Name: hfm-rcnn_dota-vehicles
    In Collection: HFM Faster R-CNN
    Config: configs/hfm_rcnn/hfm-rcnn_dota-vehicles.py
    Results:
      - Task: Object Detection
        Dataset: dota-vehicles
        Metrics:
          car AP50: 79.2
          large-vehicle AP50: 32.5
          box AP: 25.9
  - Name: faster-rcnn-vgg16-small-anchors_dota-vehicles
    In Collection: HFM Faster R-CNN
    Config: configs/hfm_rcnn/faster-rcnn-vgg16-small-anchors_dota-vehicles.py
    Results:
      - Task: Object Detection
        Dataset: dota-vehicles
        Metrics:
          car AP50: 73.7
          large-vehicle AP50: 38.4
          box AP: 25.2
  - Name: faster-rcnn-vgg16_dota-vehicles
    In Collection: HFM Faster R-CNN
    Config: configs/hfm_rcnn/faster-rcnn-vgg16_dota-vehicles.py
    Results:
      - Task: Object Detection
        Dataset: dota-vehicles
        Metrics:
          car AP50: 61.8
          large-vehicle AP50: 28.0
          box AP: 19.8
  - Name: hfm-rcnn_munich
    In Collection: HFM Faster R-CNN
    Config: configs/hfm_rcnn/hfm-rcnn_munich.py
  - Name: hfm-rcnn-rotated_munich
    In Collection: HFM Faster R-CNN
    Config: configs/hfm_rcnn/hfm-rcnn-rotated_munich.py
