"""The command line starts without the heavy libraries."""

import subprocess
import sys


def imports_of(*arguments):
    """The modules that a command loads, and what it prints."""
    command = [sys.executable, "-X", "importtime", "-m", "lemmaformer", *arguments]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}, run.stdout


def test_help_loads_no_numerical_library():
    loaded, printed = imports_of("--help")
    assert "typer" in loaded and "approximate" in printed
    assert not loaded & {"numpy", "scipy", "sympy", "flint", "z3", "matplotlib", "nbformat"}


def test_eval_and_info_load_no_builders_libraries(cli, tmp_path):
    table, network = tmp_path / "table.csv", tmp_path / "m.json"
    table.write_text("x11,x12,y\n0,1,5\n1,0,7\n")
    assert cli("memorize", table, "-o", network).status == 0
    for arguments in ("eval", network, table), ("info", network):
        loaded, _ = imports_of(*arguments)
        assert "flint" in loaded and not loaded & {"scipy", "sympy", "z3", "matplotlib"}


def test_only_the_papers_constructions_load_sympy(tmp_path):
    table, network = tmp_path / "table.csv", tmp_path / "m.json"
    table.write_text("x11,x12,y\n0,1,5\n1,0,7\n")
    formula = "approximate", "x11^2", "--shape", "1x1", "--eps", "0.1"
    for arguments in formula, ("memorize", table):
        loaded, _ = imports_of(*arguments, "-o", network)
        assert "flint" in loaded and "sympy" not in loaded
