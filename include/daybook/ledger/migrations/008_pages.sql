-- The first few rows that fail, as a page may show them. It is JSON, kept as text so that an erasure treats it as a message.
alter table daybook.findings add sample text not null default '[]';
