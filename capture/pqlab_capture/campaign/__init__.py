"""Leakage campaigns.

`run.run_campaign` takes one `plan.Plan` through one `store.Store`, one `assessment.Assessment` and
one confirmation to its verdict. The traces come from a `source.Source`: `simulated/` and
`measured/` each have one, and neither imports the other.
"""
