#!/bin/sh
# Makes .venv/wine, once: a Wine prefix with Windows' own Python, the pinned packages and this checkout.
set -eu
. packaging/apt.sh
python=3.11.16
icu=78
home=$PWD/.venv/wine
root=$home/drive_c/python
packages=$root/Lib/site-packages
system=$home/drive_c/windows/system32
run=$PWD/packaging/wine/run.sh

! has_apt || apt_ensure wine wine64 binutils-mingw-w64-x86-64 iproute2 fonts-dejavu-core
wanted=$(cat "$0" pyproject.toml packaging/requirements.txt | cksum)
[ "$(cat "$home/ready" 2>/dev/null)" != "$wanted" ] || exit 0
command -v micromamba >/dev/null || { echo "Testing under Wine needs micromamba, to install Python." >&2; exit 1; }

echo "Installing Python $python for Windows into .venv/wine"
rm -rf "$home"
"$run" winecfg -v win10 >/dev/null
cp /usr/share/fonts/truetype/dejavu/*.ttf "$home/drive_c/windows/Fonts"
CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --prefix "$root" --platform win-64 --channel conda-forge \
    --always-copy "python=$python" "icu=$icu"
.venv/bin/uv pip install --quiet --no-deps --only-binary :all: --link-mode copy --target "$packages" \
    --python .venv/bin/python --python-platform x86_64-pc-windows-msvc --python-version "$python" \
    --requirements packaging/requirements.txt pip
mkdir -p "$root/Scripts"
mv "$packages"/bin/*.exe "$root/Scripts"
# Linux compiles them in a fraction of the time. Some packages hold files that are not meant to compile.
.venv/bin/python -m compileall -qq -j0 -x 'mypy|-stubs|/tests?/' "$root/Lib" || true

# Wine 8 lacks parts of three libraries of Windows 10, so each gets a stand-in. Usage: stand_in NAME EXPORT...
cd "$home"
echo '.globl refuse; refuse: xorl %eax, %eax; ret' | x86_64-w64-mingw32-as -o refuse.o
stand_in() {
    library=$1.dll
    shift
    printf '%s\n' "LIBRARY $library" EXPORTS "$@" >exports.def
    x86_64-w64-mingw32-ld --shared --entry 0 -o "$system/$library" exports.def refuse.o
}
# Rust's source of random numbers.
stand_in bcryptprimitives ProcessPrng=advapi32.SystemFunction036
# Qt asks for the screen's colour profile, and can do without one.
stand_in mscms OpenColorProfileW=refuse CloseColorProfile=refuse GetColorProfileFromHandle=refuse WcsCreateIccProfile=refuse
# Windows' ICU has no version in its functions' names, and conda-forge's has.
rm "$root/Library/bin/icuuc.dll"
mv "$root/Library/bin/icuuc$icu.dll" "$root/Library/bin/icudt$icu.dll" "$system"
stand_in icuuc $(grep -aoE 'ucnv_\w+|UCNV_\w+' "$packages/PySide6/Qt6Core.dll" | sort -u | sed "s/.*/&=icuuc$icu.&_$icu/")
cd "$OLDPWD"

"$run" python -m pip install --quiet --isolated --no-index --no-deps --no-build-isolation --editable .
echo "$wanted" >"$home/ready"
