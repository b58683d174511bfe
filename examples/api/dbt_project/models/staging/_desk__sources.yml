sources:
  - name: desk
    schema: raw_desk
    tables:
      - name: tickets
