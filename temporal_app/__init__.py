"""All that knows of Temporal: workflows, activities, the dispatcher and the worker."""
