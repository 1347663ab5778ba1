"""Left out: a notebook that lacks PyTorch here, and the scripts of `make mutation`."""

from lemmaformer.evidence.suite.catalogue import find

collect_ignore = [str(notebook.path) for notebook in find() if notebook.lacks_pytorch]
collect_ignore += ["tests/mutants.py", "tests/mutation.py"]
