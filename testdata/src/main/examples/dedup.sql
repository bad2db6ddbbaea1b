-- Keeps the first row of each order for an hour, and prints the running total of their amounts.
SET 'pipeline.name' = 'Deduplicate orders in SQL';
SET 'table.exec.state.ttl' = '1 h';

CREATE TABLE orders (
  order_id BIGINT,
  amount INT,
  arrived AS PROCTIME()
) WITH (
  'connector' = 'datagen',
  'rows-per-second' = '100',
  'fields.order_id.min' = '1',
  'fields.order_id.max' = '1000',
  'fields.amount.min' = '1',
  'fields.amount.max' = '100'
);

CREATE VIEW first_orders AS
SELECT order_id, amount
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY arrived) AS row_num FROM orders)
WHERE row_num = 1;

CREATE TABLE totals (orders BIGINT, amount INT) WITH ('connector' = 'print');

INSERT INTO totals SELECT COUNT(*), SUM(amount) FROM first_orders;
