CREATE TABLE IF NOT EXISTS notes (id bigint PRIMARY KEY, title text);
ALTER TABLE notes ADD COLUMN IF NOT EXISTS heading text;
UPDATE notes SET heading = title WHERE heading IS NULL;
