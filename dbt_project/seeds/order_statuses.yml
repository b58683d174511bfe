seeds:
  - name: order_statuses
    description: >
      Maps the shop's own status words to Daybook's six. Letter case and surrounding spaces do not matter.
      A status that is missing here blocks publication.
    config:
      column_types: {source_status: text, status: text}
    columns:
      - name: source_status
        description: The shop's word, listed once.
      - name: status
        description: One of placed, paid, shipped, delivered, cancelled and returned.
