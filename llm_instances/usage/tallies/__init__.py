"""Exact totals of the last 30 days, at a cost that does not grow with the ledger.

A job adds new calls to the tallies. A reader adds those that the job has not reached.
"""
