"""The CPU time of `check --formal off` on the papers' notebooks, with all that it starts."""

import os
import subprocess
import sys

IDS = [
    *(f"minimax/lemma-{number}" for number in range(1, 31)),
    *(f"minimax/proposition-{number}" for number in (1, 2)),
    *(f"minimax/theorem-{number}" for number in (1, 2, 3)),
    *(f"lipschitz/lemma-{number}" for number in (1, 2, 4)),
    "lipschitz/theorem-3",
]

if __name__ == "__main__":
    command = [sys.executable, "-m", "lemmaformer", "check", "--formal", "off", *IDS]
    run = subprocess.run([*command, *sys.argv[1:]], capture_output=True, text=True, check=False)
    print(run.stdout.splitlines()[-1])
    seconds = os.times().children_user + os.times().children_system
    print(f"{seconds:.0f} s of CPU time, {seconds / len(IDS):.1f} s a notebook")
    sys.exit(run.returncode)
