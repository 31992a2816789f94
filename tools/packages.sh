# shellcheck shell=bash
# Installs packages from Debian or from conda-forge. Sourced by the scripts that need some.

# Prints those of the named Debian packages that are not installed.
missing_debian_packages() {
  local package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      echo "$package"
  done
}

# sudo reports a user who may not run it, so it is asked for a password only in the groups that may.
can_become_root() {
  ((EUID == 0)) && return
  command -v sudo >/dev/null || return
  sudo -n true 2>/dev/null || { [[ -t 0 && " $(id -nG) " =~ \ (sudo|admin)\  ]] && sudo -v; }
}

# Installs those of the named Debian packages that are missing. Fails if this is not Debian, if the
# user cannot become root, or if apt does not offer them all.
install_debian_packages() {
  local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  command -v apt-get >/dev/null || return
  mapfile -t missing < <(missing_debian_packages "$@")
  ((${#missing[@]})) || return 0
  can_become_root || return
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  echo "Installing from Debian: ${missing[*]}"
  # One source that cannot be reached does not keep the others from serving.
  "${apt[@]}" update || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Prints the path of micromamba, mamba or conda. An interactive shell may have only a function of
# that name, and then one of the two variables names the program.
conda_tool() {
  type -P micromamba || type -P mamba || type -P conda || type -P "${MAMBA_EXE:-${CONDA_EXE:-}}"
}

# install_conda_packages ENVIRONMENT SPECIFICATION...
# The downloads are kept beside the environment, since a home folder on a cluster is often small.
install_conda_packages() {
  local environment=$1 record=$1/ferry-packages unfinished=$1.unfinished missing tool action=install
  shift
  missing=$(printf '%s\n' "$@" | grep -vxFf <(cat "$record" 2>/dev/null)) || return 0
  if ! tool=$(conda_tool); then
    echo "Installing from conda-forge takes micromamba, mamba or conda on PATH." >&2
    return 1
  fi
  if [[ ! -f $record ]]; then
    # Only what an interrupted attempt has left is removed.
    if [[ -e $environment && ! -f $unfinished ]]; then
      echo "$environment is in the way. Move it, or set FERRY_BUILD to another folder." >&2
      return 1
    fi
    mkdir -p "$(dirname "$environment")" && touch "$unfinished" && rm -rf "$environment" || return
    action=create
  fi
  echo "Installing from conda-forge into $environment: ${missing//$'\n'/ }"
  CONDA_PKGS_DIRS=${CONDA_PKGS_DIRS:-$(dirname "$environment")/conda-downloads} \
    "$tool" "$action" -y -q -p "$environment" --override-channels -c conda-forge "$@" &&
    echo "$missing" >>"$record" && rm -f "$unfinished"
}
