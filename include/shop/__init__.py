"""The demo: a shop that trades by itself, a year of real orders to try, and the CFO's report.

It uses only the names that `daybook` exports, as your own code would. `daybook demo remove` takes it away.
"""
