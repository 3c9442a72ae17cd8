#!/usr/bin/env bash
# Installs whatever is missing of the system packages, uv and the pinned environment.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH="$PATH:$PWD/.tools/bin"

packages=(
    libegl1 libgl1 libegl-mesa0 libglx-mesa0 libgl1-mesa-dri                          # OpenGL
    libdbus-1-3 libfontconfig1 libglib2.0-0 libx11-xcb1 libxkbcommon-x11-0            # Qt
    libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-randr0 libgomp1
    xvfb xauth                                                                        # a display for tests
)
command -v uv >/dev/null || python3 -c 'import ensurepip' 2>/dev/null || packages+=(python3-venv ca-certificates)
# moderngl publishes no wheels for Arm Linux, so there it is compiled.
[ "$(uname -m)" = x86_64 ] || packages+=(g++ python3-dev libx11-dev libegl-dev libgl-dev)

if command -v apt-get >/dev/null; then
    # A renamed package still provides its old name.
    present=$(dpkg-query -W -f='${db:Status-Abbrev} ${Package} ${Provides}\n' | grep '^.i' | tr ' ,' '\n')
    missing=()
    for package in "${packages[@]}"; do
        grep -qxF "$package" <<<"$present" || missing+=("$package")
    done
    if [ ${#missing[@]} -gt 0 ]; then
        echo "Installing system packages with apt-get: ${missing[*]}"
        root=()
        [ "$(id -u)" = 0 ] || root=(sudo)
        "${root[@]}" apt-get update -qq || echo "Some package lists could not be updated; going on with the rest."
        "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
    fi
fi

if ! uv --version >/dev/null 2>&1; then
    echo "Installing uv into .tools"
    python3 -m venv .tools/uv
    .tools/uv/bin/pip install --quiet uv
    mkdir -p .tools/bin
    ln -sf ../uv/bin/uv .tools/bin/uv
    PATH="$PWD/.tools/bin:$PATH"
fi

[ -x .venv/bin/python ] || uv venv --quiet --python '>=3.11,<3.14' .venv
uv pip install --quiet --compile-bytecode --python .venv --constraints constraints.txt --editable . --group dev
