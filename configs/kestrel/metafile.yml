Collections:
  - Name: Kestrel
    README: configs/kestrel/README.md
Models:
  - Name: kestrel_bundled
    In Collection: Kestrel
    Config: configs/kestrel/kestrel_bundled.py
  - Name: kestrel-open_bundled
    In Collection: Kestrel
    Config: configs/kestrel/kestrel-open_bundled.py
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
