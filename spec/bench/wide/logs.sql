-- Two files that are loaded whole, each of at most 2M rows. The variable `facts` is as in generate.sql.
CREATE MACRO chance(i, salt) AS (hash(i * 64 + salt) % 1000000007) / 1000000007;
CREATE TABLE days AS
SELECT i, DATE '2022-01-01' + floor(1096 * chance(i, 1))::INT AS day FROM range(least(getvariable('facts'), 2000000)) t(i);

-- As programs write them: reals with 17 digits, exponents, and names with accents, in quotes.
COPY (
  SELECT day, 'Zürich, pump ' || floor(300 * chance(i, 2))::INT AS sensor, (chance(i, 3) - 0.3) * 1234.5 AS height,
    format('{:.6e}', (chance(i, 4) - 0.3) * 1234.5) AS flow
  FROM days
) TO 'readings.csv';

-- Three rows in four bring a new member, with a key of 32 bytes.
COPY (
  SELECT day, md5((CASE WHEN i % 4 = 0 THEN floor(i * chance(i, 5))::BIGINT | 1 ELSE i END)::TEXT) AS visitor,
    floor(600 * chance(i, 6))::INT AS seconds
  FROM days
) TO 'visits.csv';
