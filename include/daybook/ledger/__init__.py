"""The ledger: the record of what was loaded, built, judged and published. All SQL on the schema `daybook` is here."""
