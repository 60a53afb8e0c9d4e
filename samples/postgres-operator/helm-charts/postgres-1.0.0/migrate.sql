CREATE TABLE IF NOT EXISTS notes (id bigint PRIMARY KEY, title text);
