#!/bin/sh
# Puts Quarto in .venv unless one is on the PATH. Without it, nbdev-docs would ask for sudo.
set -eu
command -v quarto >/dev/null && exit 0

conda=$(command -v micromamba || command -v mamba || command -v conda || true)
if [ -z "$conda" ]; then
    exec .venv/bin/python -m pip install quarto-cli
fi

[ -x .quarto-env/bin/quarto ] || "$conda" create --quiet --yes --prefix "$PWD/.quarto-env" --override-channels --channel conda-forge quarto
# conda-forge's build finds its parts through variables that only `run` sets.
printf '#!/bin/sh\nexec "%s" run --prefix "%s" quarto "$@"\n' "$conda" "$PWD/.quarto-env" >.venv/bin/quarto
chmod +x .venv/bin/quarto
