package io.stateward.benchmarks.backend;

import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;

/// The Nexmark queries that have keyed state, on the views `person`, `auction` and `bid`.
enum NexmarkQuery {
  /// The sellers of one category in three states: a regular join.
  Q3(
      """
      SELECT p.name, p.city, p.state, a.id FROM auction a JOIN person p ON a.seller = p.id
      WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA')
      """),

  /// The mean winning price of each category: a regular join and two aggregations.
  Q4(
      """
      SELECT category, AVG(winning_price) AS mean_price FROM (
        SELECT a.category, MAX(b.price) AS winning_price
        FROM auction a JOIN bid b ON a.id = b.auction AND b.ts BETWEEN a.ts AND a.expires
        GROUP BY a.id, a.category)
      GROUP BY category
      """),

  /// The auctions with the most bids in each sliding window.
  Q5(
      """
      WITH counts AS (
        SELECT auction, COUNT(*) AS bid_count, window_start AS opens, window_end AS closes
        FROM TABLE(HOP(TABLE bid, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
        GROUP BY auction, window_start, window_end)
      SELECT c.auction, c.bid_count FROM counts c
      JOIN (SELECT MAX(bid_count) AS highest, opens, closes FROM counts GROUP BY opens, closes) m
        ON c.opens = m.opens AND c.closes = m.closes AND c.bid_count >= m.highest
      """),

  /// The highest bids of each tumbling window: a regular join on the price.
  Q7(
      """
      SELECT b.auction, b.price, b.bidder, b.ts, b.extra FROM bid b
      JOIN (
        SELECT MAX(price) AS highest, window_end AS closes
        FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND))
        GROUP BY window_start, window_end) m
        ON b.price = m.highest AND b.ts BETWEEN m.closes - INTERVAL '10' SECOND AND m.closes
      """),

  /// The persons who opened an auction in the window in which they registered: a window join.
  Q8(
      """
      SELECT p.id, p.name, p.opens FROM (
        SELECT id, name, window_start AS opens, window_end AS closes
        FROM TABLE(TUMBLE(TABLE person, DESCRIPTOR(ts), INTERVAL '10' SECOND))
        GROUP BY id, name, window_start, window_end) p
      JOIN (
        SELECT seller, window_start AS opens, window_end AS closes
        FROM TABLE(TUMBLE(TABLE auction, DESCRIPTOR(ts), INTERVAL '10' SECOND))
        GROUP BY seller, window_start, window_end) a
        ON p.id = a.seller AND p.opens = a.opens AND p.closes = a.closes
      """),

  /// The winning bid of each auction: a regular join and a Top-1. Which of two bids with equal
  /// price and time wins depends on the join's output order, so the columns that differ are not
  /// compared.
  Q9(
      """
      SELECT id, item_name, description, initial_bid, reserve, ts, expires, seller, category, extra,
        auction, bidder AS unchecked_bidder, price, bid_ts, bid_extra AS unchecked_extra
      FROM (
        SELECT a.*, b.auction, b.bidder, b.price, b.ts AS bid_ts, b.extra AS bid_extra,
          ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.ts ASC) AS bid_rank
        FROM auction a JOIN bid b ON a.id = b.auction AND b.ts BETWEEN a.ts AND a.expires)
      WHERE bid_rank <= 1
      """),

  /// The bid count of each bidder's session.
  Q11(
      """
      SELECT bidder, COUNT(*) AS bid_count, SESSION_START(ts, INTERVAL '10' SECOND) AS opens,
        SESSION_END(ts, INTERVAL '10' SECOND) AS closes
      FROM bid GROUP BY bidder, SESSION(ts, INTERVAL '10' SECOND)
      """),

  /// The bid count of each bidder in each processing-time window.
  Q12(
      """
      WITH timed AS (SELECT *, PROCTIME() AS arrival FROM bid)
      SELECT bidder, COUNT(*) AS multiplicity, window_start AS unchecked_start,
        window_end AS unchecked_end
      FROM TABLE(TUMBLE(TABLE timed, DESCRIPTOR(arrival), INTERVAL '10' SECOND))
      GROUP BY bidder, window_start, window_end
      """),

  /// The distinct bidders and auctions of each day, by price range.
  Q15(
      """
      SELECT DATE_FORMAT(ts, 'yyyy-MM-dd') AS bid_day, %s
      FROM bid GROUP BY DATE_FORMAT(ts, 'yyyy-MM-dd')
      """
          .formatted(formatCounts("*", "DISTINCT bidder", "DISTINCT auction"))),

  /// As [#Q15], for each channel.
  Q16(
      """
      SELECT channel, DATE_FORMAT(ts, 'yyyy-MM-dd') AS bid_day, MAX(DATE_FORMAT(ts, 'HH:mm')), %s
      FROM bid GROUP BY channel, DATE_FORMAT(ts, 'yyyy-MM-dd')
      """
          .formatted(formatCounts("*", "DISTINCT bidder", "DISTINCT auction"))),

  /// The price statistics of each auction and day.
  Q17(
      """
      SELECT auction, DATE_FORMAT(ts, 'yyyy-MM-dd') AS bid_day, %s,
        MIN(price), MAX(price), AVG(price), SUM(price)
      FROM bid GROUP BY auction, DATE_FORMAT(ts, 'yyyy-MM-dd')
      """
          .formatted(formatCounts("*"))),

  /// The last bid of each bidder for each auction: a deduplication.
  Q18(
      """
      SELECT auction, bidder, price, channel, url, ts, extra FROM (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY bidder, auction ORDER BY ts DESC) AS bid_rank
        FROM bid)
      WHERE bid_rank <= 1
      """),

  /// The ten highest bids of each auction, with their ranks.
  Q19(
      """
      SELECT * FROM (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC) AS bid_rank FROM bid)
      WHERE bid_rank <= 10
      """),

  /// Each bid of one category with its auction: a regular join.
  Q20(
      """
      SELECT b.*, a.item_name, a.description, a.initial_bid, a.reserve, a.ts AS auction_ts,
        a.expires, a.seller, a.category, a.extra AS auction_extra
      FROM bid b JOIN auction a ON b.auction = a.id WHERE a.category = 10
      """);

  final String sql;

  NexmarkQuery(String sql) {
    this.sql = sql;
  }

  /// Returns a `COUNT` of each of `arguments` over all bids, and over each of three price ranges.
  private static String formatCounts(String... arguments) {
    return Stream.of(arguments)
        .flatMap(argument ->
            Stream.of(
                    "",
                    " FILTER (WHERE price < 10000)",
                    " FILTER (WHERE price >= 10000 AND price < 1000000)",
                    " FILTER (WHERE price >= 1000000)")
                .map(filter -> "COUNT(" + argument + ")" + filter))
        .collect(joining(", "));
  }
}
