# A help desk's JSON API. `python examples/api/server.py` stands in for it.
kind: http
url: http://127.0.0.1:8765
# With `auth: bearer`, the token is the password of the Airflow Connection `desk`.

tables:
  tickets:
    path: /tickets
    params: {updated_from: "{start}", updated_before: "{end}"}
    records: data
    paginator: {type: json_link, next_url_path: next}
    key: [ticket_id]
    columns:
      ticket_id: bigint
      subject: text
      refund: numeric(18,4)
      updated_at: timestamptz
