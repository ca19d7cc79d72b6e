"""Has a throwaway machine apply a batch of trials, with Puppet or with Bunraku."""

import hashlib
import json
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from ..cases import Json
from ..lab import CACHE, CONFORMANCE, LAB, Machine, debian_modules
from .trial import Kind, Trial

TIME_LIMIT = 1500
DRIVERS = (CONFORMANCE / "lib/run_trials.py", LAB / "refused.rb", LAB / "statuses.rb")


@dataclass(frozen=True)
class Batch:
    kind_name: str
    kind: Kind
    trials: dict[int, Trial]
    # Folders of modules, which take the place of Debian's, or of Puppet's own `*_core`.
    releases: list[Path]

    def modules(self) -> list[Path]:
        given = {release.name: release for release in self.releases}
        needed = [given.get(name) or debian_modules() / name for name in self.kind.modules]
        return needed + [release for release in self.releases if release.name.endswith("_core")]

    def job(self) -> Json:
        return {
            "prepare": self.kind.prepare,
            "modules": [str(module) for module in self.modules()],
            "trials": {number: asdict(trial) for number, trial in self.trials.items()},
        }

    def ask_puppet(self) -> Json:
        """The answer is kept, named by all that it is made from."""
        inputs = [self.job(), self.kind.image, self.kind.boot]
        inputs += [driver.read_text() for driver in DRIVERS]
        digest = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
        kept = CACHE / "trials" / f"{digest}.json"
        if not kept.exists():
            answer = self.apply(self.job())
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps(answer))
        result: Json = json.loads(kept.read_text())
        return result

    def ask_program(self, program: Path, puppet: Json) -> Json:
        """What Puppet refused is not applied, so that the other trials meet the same machine."""
        job = self.job() | {"program": str(program), "left_out": list(puppet["refused"])}
        return self.apply(job, program)

    def apply(self, job: Json, program: Path | None = None) -> Json:
        machine = Machine(self.kind.image, self.kind.boot, readable=[CONFORMANCE, LAB])
        machine.readable += self.modules()
        if program:
            machine.readable.append(program.parent)
            machine.remove_puppet = True
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            (folder / "job.json").write_text(json.dumps(job))
            machine.writable.append(folder)
            driver = ["python3", str(DRIVERS[0]), f"{folder}/job.json", f"{folder}/result.json"]
            done = machine.capture(["timeout", "-k5", str(TIME_LIMIT), *driver])
            if done.returncode:
                name = program or "Puppet"
                sys.exit(f"{name} did not get through the {self.kind_name} trials:\n{done.stderr}")
            result: Json = json.loads((folder / "result.json").read_text())
            return result
