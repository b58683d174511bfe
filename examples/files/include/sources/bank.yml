# Payout files that a bank drops into S3 each day, followed by an empty marker.
kind: files

inputs:
  drop: {marker: "s3://raw/_drop/payouts/{day}/_SUCCESS"}

tables:
  payouts:
    path: s3://raw/_drop/payouts/{day}/*
    key: [payout_id]
    columns:
      payout_id: text
      amount: numeric(18,4)
      paid_on: date
