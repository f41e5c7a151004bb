# Results are those of the exported models, with no scale given: see docs/benchmarks.md.
Collections:
  - Name: Kestrel
    README: configs/kestrel/README.md
Models:
  - Name: kestrel_bundled
    In Collection: Kestrel
    Config: configs/kestrel/kestrel_bundled.py
    Weights: mmaerial://kestrel
    Results:
      - Task: Object Detection
        Dataset: dota-vehicles
        Metrics:
          car AP50: 91.8
          large-vehicle AP50: 72.4
      - Task: Object Detection
        Dataset: drone-cars
        Metrics:
          car AP50: 96.6
      - Task: Object Detection
        Dataset: nwpu-cars
        Metrics:
          car AP50: 86.1
  - Name: kestrel-open_bundled
    In Collection: Kestrel
    Config: configs/kestrel/kestrel-open_bundled.py
    Weights: mmaerial://kestrel-open
    Results:
      - Task: Object Detection
        Dataset: dota-vehicles
        Metrics:
          car AP50: 79.4
          large-vehicle AP50: 23.8
      - Task: Object Detection
        Dataset: drone-cars
        Metrics:
          car AP50: 91.2
      - Task: Object Detection
        Dataset: nwpu-cars
        Metrics:
          car AP50: 76.2
  - Name: kestrel_finetune
    In Collection: Kestrel
    Config: configs/kestrel/kestrel_finetune.py
  - Name: kestrel-open_finetune
    In Collection: Kestrel
    Config: configs/kestrel/kestrel-open_finetune.py
  - Name: kestrel_any-imagery
    In Collection: Kestrel
    Config: configs/kestrel/kestrel_any-imagery.py
  - Name: kestrel_dota-vehicles
    In Collection: Kestrel
    Config: configs/kestrel/kestrel_dota-vehicles.py
  - Name: kestrel_distilled
    In Collection: Kestrel
    Config: configs/kestrel/kestrel_distilled.py
  - Name: kestrel-slim_distilled
    In Collection: Kestrel
    Config: configs/kestrel/kestrel-slim_distilled.py
