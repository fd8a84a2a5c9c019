"""The workflows, one to a module, since the sandbox imports a workflow's module afresh for every run."""
