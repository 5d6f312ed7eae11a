#!/bin/sh
# Runs a facebench command as facebench.service would: as its user, on its home, with its settings.
set -eu
user=facebench
settings=/etc/facebench.env
export FACEBENCH_HOME=/var/lib/facebench TMPDIR=/var/tmp

# The file is systemd's, not a shell script: sourcing it would trip over an & or a $ in a URL.
if [ -e "$settings" ]; then
    lines=$(sed -nE 's/^\s*(\w+)\s*=\s*(.*\S|)\s*$/\1=\2/p' "$settings")
    while IFS= read -r line; do
        [ -n "$line" ] || continue
        value=${line#*=}
        case $value in
            \"*\" | \'*\') value=${value#?}; value=${value%?} ;;
        esac
        export "${line%%=*}=$value"
    done <<END
$lines
END
fi

if [ "$(id -un)" = "$user" ]; then
    exec /opt/facebench/bin/facebench "$@"
fi
exec runuser -u "$user" -- /opt/facebench/bin/facebench "$@"
