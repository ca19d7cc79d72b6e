"""`package` with gem and pip, from folders of the machine."""

from ..trial import Dice, Kind, Trial, resource

PREPARE = r"""
mkdir /srv/gems /srv/wheels
printf ':sources: []\n' >/etc/gemrc
printf '%s\n' [global] no-index=1 find-links=/srv/wheels break-system-packages=1 \
  disable-pip-version-check=1 >/etc/pip.conf
cd /srv/gems
ruby -rrubygems/package -e '
  Dir.children("/t").product(%w[1.0 1.5.2 2.0]) do |number, version|
    Gem::Package.build(Gem::Specification.new("t#{number}", version) { _1.summary = "x" }, true)
  end' >/dev/null
python3 - <<'END'
import itertools, os, zipfile
for number, version in itertools.product(os.listdir("/t"), ["1.0", "1.5.2", "2.0"]):
    stem = f"t{number}-{version}"
    with zipfile.ZipFile(f"/srv/wheels/{stem}-py3-none-any.whl", "w") as wheel:
        about = f"Metadata-Version: 2.1\nName: t{number}\nVersion: {version}\n"
        wheel.writestr(f"{stem}.dist-info/METADATA", about)
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{stem}.dist-info/RECORD", f"{stem}.dist-info/METADATA,,\n"
            f"{stem}.dist-info/WHEEL,,\n{stem}.dist-info/RECORD,,\n")
END
"""
VERSIONS = ("1.0", "1.5.2", "2.0")
ENSURE = (
    *("present", "installed", "absent", "absent", *VERSIONS, "1.0.0", "9"),
    *(">=1.0 <2.0", ">1.0", "<=1.5.2", ">= 1.5", "~> 1.0", ">=1.2, <2", ["1.0", "2.0"]),
)
SITE = "/usr/local/lib/python3.13/dist-packages"


def gem(dice: Dice) -> Trial:
    files = [f"/srv/gems/{dice.name}-{version}.gem" for version in VERSIONS]
    installed = dice.sample(files, dice.one_of(0, 1, 1, 2))
    attributes = {
        "ensure": dice.maybe(0.9, *ENSURE),
        "provider": "gem",
        "command": dice.maybe(0.2, "/usr/bin/gem"),
        "source": dice.one_of("", "file://") + dice.choice(files),
        "install_options": dice.one_of("--local", ["--local", {"--bindir": "/usr/local/bin"}]),
        "uninstall_options": dice.maybe(0.2, "--force"),
    }
    return Trial(
        resource("package", dice.name, attributes),
        setup=f"gem install --local -N {' '.join(installed)}" if installed else "",
        observe=f"ls /var/lib/gems/*/specifications | grep '^{dice.name}-'",
    )


def pip(dice: Dice) -> Trial:
    installed = dice.maybe(0.6, *VERSIONS)
    attributes = {
        "name": dice.maybe(0.1, dice.name.upper()),
        "ensure": dice.maybe(0.9, *ENSURE, "latest", "latest"),
        "provider": dice.one_of("pip", "pip3"),
        "command": dice.maybe(0.2, "/usr/bin/pip3"),
        "install_options": dice.maybe(0.2, "--no-deps", [{"--find-links": "/srv/wheels"}]),
        "uninstall_options": dice.maybe(0.2, "--no-such-option"),
    }
    wheel = f"/srv/wheels/{dice.name}-{installed}-py3-none-any.whl"
    return Trial(
        resource("package", dice.name, attributes),
        setup=f"python3 -m zipfile -e {wheel} {SITE}" if installed else "",
        observe=f"ls {SITE} | grep '^{dice.name}-'",
    )


KIND = Kind(lambda dice: dice.one_of(gem, pip)(dice), PREPARE, "rpm", cost=25)
