package io.stateward.flink.job;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SecretsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "s3.access-key",
        "s3.access.key",
        "s3.secret-key",
        "fs.oss.accessKeyId",
        "flink.hadoop.fs.s3a.encryption.key",
        "fs.azure.sas.container.account.blob.core.windows.net",
        "containerized.master.env.AWS_ACCESS_KEY_ID",
        "security.ssl.rest.keystore-password",
        "properties.ssl.keystore.private-key",
        "metrics.reporter.influx.passwd"
      })
  void masksTheWholeValueOfASecretKey(String key) {
    assertThat(Secrets.maskValue(key, "two words")).isEqualTo("******");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          -Xmx1g -Dssl.keyStorePassword=hunter2 -Da=b | -Xmx1g -Dssl.keyStorePassword=****** -Da=b
          -Ddb.password="hunter 2" -Da=b              | -Ddb.password=****** -Da=b
          -Ddb.password='hunter 2' -Da=b              | -Ddb.password=****** -Da=b
          -Ddb.password=hunter\\ 2 -Da=b              | -Ddb.password=****** -Da=b
          -Da=b "-Ddb.password=hunter 2" -Dc=d        | -Da=b "-Ddb.password=******" -Dc=d
          --password hunter2 --user ann               | --password ****** --user ann
          s3://AKIA:hun/ter@2@bucket/path             | s3://AKIA:******@bucket/path
          jdbc:mysql://db/x?user=ann&password=hunter2 | jdbc:mysql://db/x?user=ann&password=******
          user:ann,password:hunter2                   | user:ann,password:******
          {user: ann, password: 'hunter 2'}           | {user: ann, password: ******
          Authorization=Bearer hunter2                | Authorization=Bearer ******
          hdfs://namenode:8020/flink                  | hdfs://namenode:8020/flink
          hdfs://namenode:8020/user/ann@EXAMPLE.COM   | hdfs://namenode:8020/user/ann@EXAMPLE.COM
          """)
  void masksCredentialsInsideAValue(String value, String expected) {
    assertThat(Secrets.maskValue("env.java.opts.all", value)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          's3.access-key'='it''s secret' 'a'='b'    | 's3.access-key'='******' 'a'='b'
          {"password": "a \\" b", "user": "ann"}    | {"password": "******", "user": "ann"}
          value 'a b' for key 's3.access-key'.      | value '******' for key 's3.access-key'.
          unexpected token: FROM                    | unexpected token: FROM
          no state in tokens=1h                     | no state in tokens=1h
          /etc/flink/secret: no such file           | /etc/flink/secret: no such file
          """)
  void masksOnlyCredentialsInMessage(String message, String expected) {
    assertThat(Secrets.maskMessage(message)).isEqualTo(expected);
    assertThat(Secrets.maskMessage(expected)).isEqualTo(expected);
  }

  @Test
  void masksAValueOfAMegabyte() {
    assertThat(Secrets.maskValue("a", "-Dpassword=" + "x".repeat(1 << 20)))
        .isEqualTo("-Dpassword=******");
  }
}
