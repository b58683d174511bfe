sources:
  - name: bank
    schema: raw_bank
    tables:
      - name: payouts
