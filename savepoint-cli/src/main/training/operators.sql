-- A regular join, group and window aggregates and a Top-N, which are planned and opened but never run.
CREATE TABLE orders (
  id BIGINT,
  shop STRING,
  amount INT,
  price DECIMAL(10, 2),
  created TIMESTAMP(3),
  WATERMARK FOR created AS created - INTERVAL '5' SECOND
) WITH ('connector' = 'datagen');
CREATE TABLE shops (shop STRING, country STRING) WITH ('connector' = 'datagen');
CREATE TABLE totals (name STRING, total BIGINT, label STRING) WITH ('connector' = 'blackhole');

EXECUTE STATEMENT SET BEGIN
  INSERT INTO totals
  SELECT country, SUM(amount) + COUNT(DISTINCT id), MAX(shops.shop)
  FROM orders JOIN shops ON orders.shop = shops.shop WHERE price > 0 GROUP BY country;

  INSERT INTO totals
  SELECT shop, MAX(id), CAST(AVG(price) AS STRING)
  FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(created), INTERVAL '1' MINUTE))
  GROUP BY shop, window_start, window_end;

  INSERT INTO totals
  SELECT shop, id, CASE WHEN amount > 10 THEN 'large' ELSE UPPER(shop) END
  FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY shop ORDER BY amount DESC) AS row_num FROM orders)
  WHERE row_num <= 3;
END;
