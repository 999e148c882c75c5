#!/bin/sh
# Cargo runs this in the place of rustc. It refuses every crate but those that SAGE_WANTED lists, and under
# --keep-going cargo then builds just what does not need the others. Nothing is faked, so cargo's records stay true.
# What a build script compiles (CARGO_CFG_TARGET_ARCH is set there) probes for a feature, and always passes.
if [ -z "$CARGO_CFG_TARGET_ARCH" ]; then
    case " $* " in
    *" --emit=dep-info,metadata "*) exit 1 ;;
    *" --emit=dep-info,"*)
        case "$CARGO_CRATE_NAME" in
        build_script_*) kind=Script ;;
        *) kind=Library ;;
        esac
        case "$SAGE_WANTED" in
        *"|$kind $CARGO_PKG_NAME $CARGO_PKG_VERSION|"*) ;;
        *) exit 1 ;;
        esac
        # Sage always names a target, and cargo then keeps rustflags from the host's code.
        set -f
        IFS='
'
        # shellcheck disable=SC2086
        set -- "$@" $SAGE_HOST_FLAGS
        ;;
    esac
fi
exec ${SAGE_OUTER_WRAPPER:+"$SAGE_OUTER_WRAPPER"} "$@"
