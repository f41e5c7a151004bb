PYTHON ?= python3
export PYTHON
BIN = .venv/bin

.PHONY: demo install test test-upstream lint benchmark

# make demo [IMAGE=photo.jpg]
demo: .venv-demo/.installed
ifndef IMAGE
	@echo "No IMAGE=... given, so this draws a scene of its own: demo/scene.jpg"
	@mkdir -p demo && .venv-demo/bin/python -m mmaerial.visualization.demo demo/scene.jpg
endif
	.venv-demo/bin/mmaerial detect "$${IMAGE:-demo/scene.jpg}" --out demo/vehicles.csv --preview demo/vehicles.jpg
	@echo "The picture is demo/vehicles.jpg"

install: .venv/.installed

test: .venv/.installed
	$(BIN)/pytest -n 2

# The upright configs on MMDetection's last official release, with no MMRotate.
test-upstream: .venv-upstream/.installed
	.venv-upstream/bin/pytest -n 2 -m upstream $$(grep -rl --include="test_*.py" mark.upstream tests)

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make benchmark [DATA=folder] [ARGS="speed accuracy"]
benchmark: .venv/.installed .venv-peers/.installed
	$(BIN)/python -m tools.benchmarks --data "$${DATA:-data}" $(ARGS)

.venv-demo/.installed: setup.cfg
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet -e .
	touch $@

.venv/.installed: setup.cfg requirements.txt tools/install.sh
	tools/install.sh .venv
	touch $@

.venv-upstream/.installed: setup.cfg tools/install.sh
	tools/install.sh .venv-upstream -e ".[stack]" mmdet==3.3.0 pytest pytest-xdist
	touch $@

.venv-peers/.installed: tools/benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r $<
	touch $@
