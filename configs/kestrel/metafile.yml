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
          car AP50: 91.7
          large-vehicle AP50: 72.3
      - Task: Object Detection
        Dataset: drone-cars
        Metrics:
          car AP50: 96.6
      - Task: Object Detection
        Dataset: nwpu-cars
        Metrics:
          car AP50: 85.9
  - Name: kestrel-open_bundled
    In Collection: Kestrel
    Config: configs/kestrel/kestrel-open_bundled.py
    Weights: mmaerial://kestrel-open
    Results:
      - Task: Object Detection
        Dataset: dota-vehicles
        Metrics:
          car AP50: 78.2
          large-vehicle AP50: 42.1
      - Task: Object Detection
        Dataset: drone-cars
        Metrics:
          car AP50: 91.0
      - Task: Object Detection
        Dataset: nwpu-cars
        Metrics:
          car AP50: 70.3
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
