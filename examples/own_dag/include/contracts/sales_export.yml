owner: finance
outcome: Each day's revenue by currency is in a CSV file, written again when that day is corrected.
trigger: publication
tables: [dm_sales]
