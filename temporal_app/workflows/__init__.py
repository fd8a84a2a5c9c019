"""One workflow to a module, since the sandbox imports a workflow's module afresh for every run."""
