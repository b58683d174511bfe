models:
  - name: dim_customer
    description: >
      One row for each period that a customer spent in one segment. A deleted customer keeps their past versions,
      and has no current one.
    columns:
      - name: customer_id
        description: The customer.
      - name: segment
        description: Their segment in this period.
      - name: valid_from
        description: >
          The source's updated_at where that can be trusted, else when the change was first seen.
          The first version is valid from 1900-01-01.
      - name: valid_to
        description: The end of the period, not included. Null for the current version.
      - name: is_current
        description: Whether this is the customer as they are now.
        data_tests: [not_null]

unit_tests:
  - name: a_change_without_a_trusted_time_starts_when_it_was_seen
    model: dim_customer
    overrides: {macros: {is_incremental: false}}
    given:
      - input: ref('int_customer_changes')
        format: csv
        rows: |
          customer_id,version,segment,is_gone,observed_at,changed_at
          1,1,new,false,2026-03-02 03:00Z,2026-03-01 09:00Z
          1,2,loyal,false,2026-03-06 03:00Z,
          1,3,vip,false,2026-03-07 03:00Z,2026-03-05 12:00Z
          1,4,,true,2026-03-09 03:00Z,
    expect:
      format: csv
      rows: |
        segment,valid_from,valid_to,is_current
        new,1900-01-01 00:00Z,2026-03-06 03:00Z,false
        loyal,2026-03-06 03:00Z,2026-03-07 03:00Z,false
        vip,2026-03-07 03:00Z,2026-03-09 03:00Z,false
