package io.stateward.benchmarks.backend;

import java.io.Serializable;
import java.time.Instant;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;

/// Generates Nexmark's events. An event is a function of its number, so every run has equal input.
///
/// Each epoch of 50 events has a person, 3 auctions and 46 bids, whose mean nominal sizes are 200,
/// 500 and 100 bytes. A bid is for the hot auction or for one of the latest 100. Three quarters of
/// bidders and sellers are hot, and the others are among the latest 1,000 persons. The hot auction,
/// bidder and seller change after every 100 ids.
///
/// @param hotBidFraction the fraction of bids for the hot auction
record NexmarkGenerator(KeyFormat keyFormat, double hotBidFraction) implements Serializable {
  static final String EVENT_TYPE =
      """
      ROW<event_type INT, ts TIMESTAMP(3),
        person ROW<id BIGINT, name STRING, email STRING, credit_card STRING, city STRING,
          state STRING, extra STRING>,
        auction ROW<id BIGINT, item_name STRING, description STRING, initial_bid BIGINT,
          reserve BIGINT, expires TIMESTAMP(3), seller BIGINT, category BIGINT, extra STRING>,
        bid ROW<auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING,
          extra STRING>>
      """;

  /// The views over the table `events`, in the order of their values of `event_type`.
  static final List<String> VIEW_NAMES = List.of("person", "auction", "bid");

  static final double DEFAULT_HOT_BID_FRACTION = 0.5;

  private static final long SEED = 0x5EED_0000_0000L;
  private static final long START_MILLIS = Instant.parse("2025-01-01T00:00:00Z").toEpochMilli();

  /// The standard suite's rate of 10 million events per second of event time.
  private static final long EVENTS_PER_MILLISECOND = 10_000;

  private static final int EPOCH_EVENTS = 50;
  private static final int EPOCH_AUCTIONS = 3;
  private static final int PERSON_BYTES = 200;
  private static final int AUCTION_BYTES = 500;
  private static final int BID_BYTES = 100;
  private static final int FIRST_ID = 1000;
  private static final int HOT_ID_INTERVAL = 100;
  private static final double HOT_PERSON_FRACTION = 0.75;
  private static final int ACTIVE_PERSONS = 1000;
  private static final int OPEN_AUCTIONS = 100;

  /// An event may refer to this many ids that have not been generated yet.
  private static final int FUTURE_IDS = 10;

  private static final int FIRST_CATEGORY = 10;
  private static final int CATEGORY_COUNT = 5;
  private static final int HOT_CHANNEL_COUNT = 4;
  private static final int COLD_CHANNEL_COUNT = 10_000;

  private static final List<StringData> STATES =
      Stream.of("AZ", "CA", "ID", "OR", "WA", "WY").map(StringData::fromString).toList();
  private static final List<String> NAMES = createWords(100, 11);
  private static final List<String> CITIES = createWords(10, 8);

  /// The hot channels, and then the cold ones.
  private static final List<Channel> CHANNELS =
      IntStream.range(0, HOT_CHANNEL_COUNT + COLD_CHANNEL_COUNT).mapToObj(Channel::of).toList();

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Channel(byte[] name, byte[] url) {
    static Channel of(int index) {
      String path = String.join("/", createWords(index, 3, 4));
      String url = "https://www.example.com/" + path + "/item.htm?query=1";
      return new Channel(
          StringData.fromString("channel-" + index).toBytes(),
          StringData.fromString(index < HOT_CHANNEL_COUNT ? url : url + "&channel_id=" + index)
              .toBytes());
    }
  }

  RowData generateEvent(long number) {
    SplittableRandom random = new SplittableRandom(SEED + number);
    long epoch = number / EPOCH_EVENTS;
    long offset = number % EPOCH_EVENTS;
    long millis = START_MILLIS + number / EVENTS_PER_MILLISECOND;
    TimestampData time = TimestampData.fromEpochMillis(millis);
    if (offset == 0) {
      return GenericRowData.of(0, time, generatePerson(random, epoch), null, null);
    }
    if (offset <= EPOCH_AUCTIONS) {
      long index = epoch * EPOCH_AUCTIONS + offset - 1;
      return GenericRowData.of(1, time, null, generateAuction(random, epoch, index, millis), null);
    }
    return GenericRowData.of(2, time, null, null, generateBid(random, epoch));
  }

  /// Returns the bidder of the bid at `bidIndex` among all bids.
  long getBidder(long bidIndex) {
    int epochBids = EPOCH_EVENTS - EPOCH_AUCTIONS - 1;
    long number = bidIndex / epochBids * EPOCH_EVENTS + 1 + EPOCH_AUCTIONS + bidIndex % epochBids;
    return generateEvent(number).getRow(4, 6).getLong(1);
  }

  private RowData generatePerson(SplittableRandom random, long index) {
    String name = NAMES.get(random.nextInt(NAMES.size()));
    String email = RandomText.generate(random, 4) + "@" + RandomText.generate(random, 4) + ".com";
    String creditCard = Long.toString(random.nextLong(1L << 60, Long.MAX_VALUE));
    String city = CITIES.get(random.nextInt(CITIES.size()));
    int size =
        Long.BYTES + name.length() + email.length() + creditCard.length() + city.length() + 2;
    return GenericRowData.of(
        toId(index),
        StringData.fromString(name),
        StringData.fromString(email),
        StringData.fromString(creditCard),
        StringData.fromString(city),
        STATES.get(random.nextInt(STATES.size())),
        generatePadding(random, PERSON_BYTES - size));
  }

  private RowData generateAuction(SplittableRandom random, long epoch, long index, long millis) {
    int nameLength = random.nextInt(3, 20);
    int descriptionLength = random.nextInt(3, 100);
    long initialBid = generatePrice(random);
    return GenericRowData.of(
        toId(index),
        RandomText.generate(random, nameLength),
        RandomText.generate(random, descriptionLength),
        initialBid,
        initialBid + generatePrice(random),
        // An auction lasts until `OPEN_AUCTIONS` more have opened, rounded up to a millisecond.
        TimestampData.fromEpochMillis(millis + 1),
        selectPerson(random, epoch, 0),
        (long) FIRST_CATEGORY + random.nextInt(CATEGORY_COUNT),
        generatePadding(random, AUCTION_BYTES - 6 * Long.BYTES - nameLength - descriptionLength));
  }

  private RowData generateBid(SplittableRandom random, long epoch) {
    long lastAuction = (epoch + 1) * EPOCH_AUCTIONS - 1;
    long auction =
        random.nextDouble() < hotBidFraction
            ? lastAuction - lastAuction % HOT_ID_INTERVAL
            : selectRecentIndex(random, lastAuction, OPEN_AUCTIONS);
    Channel channel =
        CHANNELS.get(
            random.nextBoolean()
                ? random.nextInt(HOT_CHANNEL_COUNT)
                : HOT_CHANNEL_COUNT + random.nextInt(COLD_CHANNEL_COUNT));
    return GenericRowData.of(
        toId(auction),
        selectPerson(random, epoch, 1),
        generatePrice(random),
        StringData.fromBytes(channel.name()),
        StringData.fromBytes(channel.url()),
        generatePadding(random, BID_BYTES - 4 * Long.BYTES));
  }

  /// `hotOffset` makes the hot seller and the hot bidder different persons.
  private long selectPerson(SplittableRandom random, long lastPerson, int hotOffset) {
    return toId(
        random.nextDouble() < HOT_PERSON_FRACTION
            ? lastPerson - lastPerson % HOT_ID_INTERVAL + hotOffset
            : selectRecentIndex(random, lastPerson, ACTIVE_PERSONS));
  }

  private long toId(long index) {
    return keyFormat.toNumericKey(FIRST_ID + index);
  }

  private static long selectRecentIndex(SplittableRandom random, long lastIndex, int count) {
    return random.nextLong(Math.max(0, lastIndex + 1 - count), lastIndex + 1 + FUTURE_IDS);
  }

  /// Returns cents that are log-uniform between one dollar and one million.
  private static long generatePrice(SplittableRandom random) {
    return Math.round(100 * Math.exp(random.nextDouble() * Math.log(1e6)));
  }

  /// Returns text whose length is within 20% of `meanLength`.
  private static StringData generatePadding(SplittableRandom random, int meanLength) {
    return RandomText.generate(
        random, meanLength + random.nextInt(-meanLength / 5, meanLength / 5 + 1));
  }

  private static List<String> createWords(int count, int length) {
    return createWords(SEED, count, length);
  }

  private static List<String> createWords(long seed, int count, int length) {
    SplittableRandom random = new SplittableRandom(seed);
    return Stream.generate(() -> RandomText.generate(random, length).toString())
        .limit(count)
        .toList();
  }
}
