PYTHON ?= python3
BIN := .venv/bin
DONE := .venv/done
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

DECLARATIONS := $(shell find kbf_localization -name '*.pxd')
ORPHANS := $(filter-out $(DECLARATIONS:.pxd=.%),$(shell find kbf_localization -name '*.so'))
INTERFACES := $(patsubst test/interfaces/%/msg,$(DONE)/interface-%,$(wildcard test/interfaces/*/msg))
HAS_WHEELS := $(shell $(PYTHON) -c "import platform as p, sys; \
	print((p.system(), p.machine()) == ('Linux', 'x86_64') and sys.version_info < (3, 14))")

# ROS is the sourced installation, else the wheels. With neither, all but the nodes still works.
ifdef ROS_DISTRO
VENV_OPTIONS := --system-site-packages
INTERFACES := $(filter-out %-tf2_msgs %-vision_msgs,$(INTERFACES))
export LD_LIBRARY_PATH := $(LD_LIBRARY_PATH):$(CURDIR)/.venv/lib
REQUIREMENTS := requirements/dev.txt
else ifeq ($(HAS_WHEELS),True)
REQUIREMENTS := requirements/dev.txt requirements/ros.txt
else
INTERFACES :=
REQUIREMENTS := requirements/dev.txt
endif

.PHONY: setup demo test test-gazebo bench figures landmarks lint docs
.SECONDEXPANSION:

# A compiled module whose .pxd has gone would hide its .py.
setup: $(DONE)/package $(DONE)/compiled $(INTERFACES)
	@rm -f $(ORPHANS)

demo: setup
	$(BIN)/kbf demo

test: setup
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2

test-gazebo: setup
	test/gazebo/run

# ONLY="engine replay" runs just those parts. PEER="COMMAND" starts a node to compare with.
bench figures: setup $(DONE)/peers
	$(BIN)/python -m benchmarks.suite $@ $(ONLY)

landmarks: $(DONE)/package
	$(BIN)/python worlds/write_landmarks.py

docs: $(DONE)/package
	$(BIN)/python docs/update_parameters.py
	$(BIN)/python docs/update_diagnostics.py

lint: $(DONE)/package
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(DONE)/requirements: $(REQUIREMENTS)
	test -d .venv || $(PYTHON) -m venv $(VENV_OPTIONS) .venv
	$(PIP) $(addprefix -r ,$(REQUIREMENTS))
	@mkdir -p $(DONE) && touch $@

$(DONE)/peers: requirements/bench.txt | $(DONE)/requirements
	$(PIP) -r $<
	@touch $@

$(DONE)/package: setup.py $(DONE)/requirements
	KBF_SKIP_COMPILING=1 $(PIP) --no-build-isolation --editable .
	@touch $@

# Each mode has a build folder of its own, and the other mode's modules would look up to date.
$(DONE)/debug-$(KBF_DEBUG): | $(DONE)/requirements
	@find kbf_localization -name '*.so' -delete
	@rm -f $(DONE)/debug-* && touch $@

$(DONE)/compiled: $(DECLARATIONS) $(DECLARATIONS:.pxd=.py) $(DONE)/package $(DONE)/debug-$(KBF_DEBUG)
	@touch $@.started
	$(BIN)/python setup.py --quiet build_ext --inplace
	@mv $@.started $@

$(DONE)/interface-%: $$(wildcard test/interfaces/$$*/*/*) | $(DONE)/requirements
	$(BIN)/python test/interfaces/generate.py test/interfaces/$*
	@touch $@
