Collections:
  - Name: DAR-Net
    README: configs/darnet/README.md
    Paper:
      Title: "DAR-Net: Dense Attentional Residual Network for Vehicle Detection in Aerial Images"
      URL: https://doi.org/10.1155/2021/6340823
Models:
  - Name: darnet_dota-vehicles
    In Collection: DAR-Net
    Config: configs/darnet/darnet_dota-vehicles.py
    Weights: mmaerial://darnet
    Results:
      - Task: Object Detection
        Dataset: dota-vehicles
        Metrics:
          car AP50: 92.8
          large-vehicle AP50: 73.8
          box AP: 48.5
  - Name: darnet-oriented_dota-vehicles
    In Collection: DAR-Net
    Config: configs/darnet/darnet-oriented_dota-vehicles.py
    Weights: mmaerial://darnet-oriented
    Results:
      - Task: Object Detection
        Dataset: dota-vehicles
        Metrics:
          car AP50: 92.0
          large-vehicle AP50: 75.1
          box AP: 48.8
  - Name: darnet_vedai-1024-co
    In Collection: DAR-Net
    Config: configs/darnet/darnet_vedai-1024-co.py
  - Name: darnet_ucas-aod
    In Collection: DAR-Net
    Config: configs/darnet/darnet_ucas-aod.py
  - Name: darnet_dota
    In Collection: DAR-Net
    Config: configs/darnet/darnet_dota.py
  - Name: darnet-rotated_dota
    In Collection: DAR-Net
    Config: configs/darnet/darnet-rotated_dota.py
