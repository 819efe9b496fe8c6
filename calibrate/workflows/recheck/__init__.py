"""Holds a record against its data: `recount` from the ledger, `rerun` with the judges, and the `changes` found."""
