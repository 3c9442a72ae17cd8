BIN := .venv/bin
SCREEN := xvfb-run -a -s "-screen 0 1920x1080x24"
export PATH := $(PATH):$(CURDIR)/.tools/bin

.PHONY: demo test setup plotting bench pictures pins

demo: setup  ## Simulate lost-duckiebot and write demo.mp4
	$(BIN)/beliefscope export lost-duckiebot -o demo.mp4 --force

test: setup  ## Lint, check types and imports, and run the tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

setup:  ## Install system packages, uv and the pinned environment, where missing
	@scripts/setup.sh

plotting: setup
	uv pip install --quiet --python .venv --constraints constraints.txt --group bench

bench: plotting  ## Measure beside the peers, then on large inputs
	$(SCREEN) $(BIN)/python benchmarks/run.py
	$(SCREEN) $(BIN)/python benchmarks/scale.py

pictures: plotting  ## Redraw the manual's pictures
	$(BIN)/beliefscope export lost-duckiebot --end 45 --fps 10 -o docs/images/lost-duckiebot.gif --force
	$(BIN)/beliefscope export blind-corner --seed 3 --step 45 --theme light --views truth,belief,features \
		--size 1600x800 -o docs/images/features.png --force
	$(BIN)/beliefscope export blind-corner --policy pomcpow --seed 3 --step 43 --views belief,search,values \
		--size 1600x800 -o docs/images/search.png --force
	$(BIN)/beliefscope export blind-corner --policy hasty --seed 112 --supervise --step 47 \
		--views truth,belief,supervisor --size 1600x800 -o docs/images/supervisor.png --force
	folder=$$(mktemp -d) && $(BIN)/beliefscope fuzz stop-and-duck --policy table --policy-input truth -o $$folder \
		&& $(BIN)/beliefscope export $$folder -o docs/images/fuzzing.png --force && rm -r $$folder
	$(BIN)/beliefscope export pack-hunt --step 40 -o docs/images/pack-hunt.png --force
	$(BIN)/beliefscope calibrate stop-and-duck --episodes 30 -o docs/images/calibration.png --force \
		--set filter.assume.sensors.lane_offset_noise=0.008
	$(BIN)/beliefscope export landmarks --step 150 -o docs/images/landmarks.png --force
	$(SCREEN) $(BIN)/python scripts/screenshots.py docs/images
	$(BIN)/python benchmarks/supervisor.py docs/images/tradeoff.png

pins:  ## Move constraints.txt to the newest versions
	uv pip compile --quiet pyproject.toml --group dev --group bench --universal --python-version 3.11 \
		--upgrade --no-annotate --no-header -o constraints.txt
