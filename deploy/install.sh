#!/bin/sh
# Installs or upgrades rotorwatch as a systemd service on a 64-bit Debian-family gateway.
#
#   sudo deploy/install.sh [WHEEL]
#
# Without WHEEL it installs this checkout. Config and state are never overwritten.
# With DESTDIR set it only lays out the files below that folder, and needs no root.
set -eu

deploy=$(cd "$(dirname "$0")" && pwd)
package=${1:-$(dirname "$deploy")}
root=${DESTDIR:-}
python=${PYTHON:-/usr/bin/python3}
home=$root/opt/rotorwatch
config=$root/etc/rotorwatch/rotorwatch.toml

fail() {
    echo "install.sh: $1" >&2
    exit 1
}

[ -n "$root" ] || [ "$(id -u)" = 0 ] || fail "run it as root"
[ "$(getconf LONG_BIT)" = 64 ] || fail "onnxruntime needs a 64-bit system"
[ -e "$package" ] || fail "there is no $package"
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    fail "it needs Python 3.11 or later; name one with PYTHON=/path/to/python3"
"$python" -c 'import ensurepip' 2>/dev/null || fail "first run: apt-get install python3-venv"

# Each release has its own environment, so a failed upgrade leaves the running one whole.
umask 022
mkdir -p "$home"
release=$(mktemp -d "$home/release.XXXXXX")
trap 'rm -rf "$release"' EXIT
chmod 755 "$release"
"$python" -m venv "$release"
"$release/bin/pip" install --quiet --disable-pip-version-check "$package"
"$release/bin/python" -c 'from rotorwatch.model.inference import load_model; load_model()'
trap - EXIT
ln -sfn "$(basename "$release")/bin" "$home/bin"

mkdir -p "$root/usr/local/bin" "$root/etc/rotorwatch" "$root/etc/systemd/system"
ln -sfn /opt/rotorwatch/bin/rotorwatch "$root/usr/local/bin/rotorwatch"
install -m 644 "$deploy/rotorwatch.service" "$root/etc/systemd/system/"
[ -e "$config" ] || install -m 644 "$deploy/rotorwatch.toml" "$config"

if [ -z "$root" ]; then
    id rotorwatch >/dev/null 2>&1 || useradd --system --user-group \
        --home-dir /var/lib/rotorwatch --shell /usr/sbin/nologin rotorwatch
    install -d -m 750 -o rotorwatch -g rotorwatch /var/lib/rotorwatch
    if [ -d /run/systemd/system ]; then
        systemctl daemon-reload
        systemctl try-restart rotorwatch
    fi
fi

for old in "$home"/release.*; do
    [ "$old" = "$release" ] || rm -rf "$old"
done

cat <<END
rotorwatch is installed. On a new gateway:
  1. Describe your broker and sensors in $config
  2. rotorwatch check $config
  3. sudo systemctl enable --now rotorwatch
  4. sudo adduser USER rotorwatch    (for each operator)
END
